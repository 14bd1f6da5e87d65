"""Stores files on a node (C-STORE)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pydicom import dcmread
from pynetdicom import build_context
from pynetdicom.status import code_to_category

from msvcl_app.pacs.calling import calling, status_of
from msvcl_app.pacs.config import Network, Node
from msvcl_app.pacs.transport import PLAIN_SYNTAXES
from msvcl_core.errors import UserError


def send_files(network: Network, node: Node, files: Sequence[Path]) -> Iterator[Path]:
    """Yields each file that the node took. Raises UserError, after trying all, if it refused any."""
    objects = {}
    for file in files:
        with suppress(FileNotFoundError):  # another process has just sent it
            objects[file] = dcmread(file)
    if not objects:
        return
    names = dict.fromkeys(each.SOPClassUID for each in objects.values())
    refused = []
    with calling(network, node, [build_context(name, list(PLAIN_SYNTAXES)) for name in names]) as association:
        accepted = {context.abstract_syntax for context in association.accepted_contexts}
        for file, each in objects.items():
            if each.SOPClassUID not in accepted:
                refused.append(each.SOPClassUID.name)
                continue
            status = status_of(association.send_c_store(each), node)
            if code_to_category(status) in ("Success", "Warning"):
                yield file
            else:
                refused.append(f"{each.SOPClassUID.name} (status {status:04X})")
    if refused:
        raise UserError(f"{node.name} refused {', '.join(refused)}. Ask its administrator.")
