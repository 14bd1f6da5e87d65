"""Fetches a study into the inbox, by C-GET or C-MOVE."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from pydicom import Dataset
from pynetdicom import build_context, build_role, evt

from msvcl_app.pacs.calling import calling, status_of
from msvcl_app.pacs.config import Network, Node, Retrieval
from msvcl_app.pacs.inbox import Inbox, study_folder
from msvcl_app.pacs.listener import PortTaken, listening
from msvcl_app.pacs.transport import IMAGE_CLASSES, OTHER_CLASSES, PLAIN_SYNTAXES, SYNTAXES
from msvcl_core.dicom.classes import GET, MOVE
from msvcl_core.dicom.content import dataset
from msvcl_core.errors import UserError

Progress = Callable[[int, int], object]  # files done, and in all

_PENDING, _UNKNOWN_DESTINATION = 0xFF00, 0xA801


def retrieve(
    network: Network, node: Node, study: str, inbox: Inbox, progress: Progress = lambda *_: None
) -> Path:
    """The study's folder. Raises UserError unless all of it came. What did come is kept."""
    identifier = dataset(QueryRetrieveLevel="STUDY", StudyInstanceUID=study)
    (_get if node.retrieval is Retrieval.GET else _move)(network, node, identifier, inbox, progress)
    folder = study_folder(study)
    if not folder.is_dir():
        raise UserError(
            f"No file of the study came from {node.name}. "
            f"Check that it still has the study, and has the right address for {network.ae_title}."
        )
    return folder


def _get(network: Network, node: Node, identifier: Dataset, inbox: Inbox, progress: Progress) -> None:
    # A context for each syntax, so that the node can send each image as it has stored it.
    contexts = [
        build_context(GET),
        *(build_context(name, syntax) for name in IMAGE_CLASSES for syntax in SYNTAXES),
        *(build_context(name, syntax) for name in OTHER_CLASSES for syntax in PLAIN_SYNTAXES),
    ]
    roles = [build_role(name, scp_role=True) for name in (*IMAGE_CLASSES, *OTHER_CLASSES)]
    with calling(network, node, contexts, roles, [(evt.EVT_C_STORE, inbox.keep, [False])]) as association:
        if all(context.abstract_syntax != GET for context in association.accepted_contexts):
            raise UserError(f"{node.name} does not offer C-GET. Choose C-MOVE for it under PACS > Set up.")
        _follow(association.send_c_get(identifier, GET), node, progress)


def _move(network: Network, node: Node, identifier: Dataset, inbox: Inbox, progress: Progress) -> None:
    with ExitStack() as stack:
        with suppress(PortTaken):  # then `msvcl serve` receives, into the same inbox
            stack.enter_context(listening(network, inbox))
        association = stack.enter_context(calling(network, node, [build_context(MOVE)]))
        _follow(association.send_c_move(identifier, network.ae_title, MOVE), node, progress)


def _follow(responses: Iterable[tuple[Dataset, Dataset | None]], node: Node, progress: Progress) -> None:
    for response, _ in responses:
        status = status_of(response, node)
        done, failed, warned, left = (
            int(response.get(f"NumberOf{kind}Suboperations") or 0)
            for kind in ("Completed", "Failed", "Warning", "Remaining")
        )
        progress(done + warned, done + warned + failed + left)
        if status == _UNKNOWN_DESTINATION:
            raise UserError(f"{node.name} does not know this workstation. Ask its administrator to add it.")
        if status != _PENDING and (failed or (status and not warned)):
            raise UserError(
                f"{node.name} could not send the whole study ({done + warned} files came, {failed} failed, "
                f"status {status:04X}). What came is on the worklist, and may lack views. Retrieve it again."
            )
