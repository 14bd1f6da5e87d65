"""Opens an association with a node, and says in plain words why one failed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydicom import Dataset
from pynetdicom import build_context, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext

from msvcl_app.pacs.config import Network, Node
from msvcl_app.pacs.transport import own_entity, tls_context, tune_socket
from msvcl_core.dicom.classes import VERIFICATION
from msvcl_core.errors import UserError


class NodeDown(UserError):
    """Nothing else can be asked of it just now either."""


@contextmanager
def calling(
    network: Network,
    node: Node,
    contexts: list[PresentationContext],
    roles: Sequence[Any] = (),
    handlers: Sequence[Any] = (),
) -> Iterator[Association]:
    entity, where = own_entity(network), f"{node.name} ({node.host}:{node.port})"
    tls = (tls_context(network.certificates, listening=False), node.host) if node.tls else None
    try:
        association = entity.associate(
            node.host,
            node.port,
            contexts,
            node.ae_title,
            max_pdu=entity.maximum_pdu_size,
            ext_neg=list(roles),
            tls_args=tls,
            evt_handlers=[(evt.EVT_CONN_OPEN, tune_socket), *handlers],
        )
    except (OSError, UnicodeError) as error:
        raise NodeDown(f"{where} cannot be found. Check its host name.") from error
    if association.is_rejected:
        raise NodeDown(
            f"{where} refused the call. Check its AE title, "
            f"and that it knows this workstation as {network.ae_title}."
        )
    if not association.is_established:
        if association.rejected_contexts:
            raise UserError(
                f"{where} does not offer this service, or take these objects. Ask its administrator."
            )
        setting = "that both sides trust each other's certificates" if node.tls else "whether it needs TLS"
        raise NodeDown(
            f"{where} does not answer. Check that it is running, its host and port, and {setting}."
        )
    try:
        yield association
    except RuntimeError as error:  # pynetdicom's word for a request on an association that has ended
        association.abort()
        raise _dropped(node) from error
    except BaseException:
        association.abort()
        raise
    association.release()


def status_of(response: Dataset, node: Node) -> int:
    if "Status" not in response:
        raise _dropped(node)
    return int(response.Status)


def echo(network: Network, node: Node) -> None:
    with calling(network, node, [build_context(VERIFICATION)]) as association:
        if status := status_of(association.send_c_echo(), node):
            raise UserError(f"{node.name} answered with status {status:04X}. Ask its administrator.")


def _dropped(node: Node) -> NodeDown:
    return NodeDown(
        f"{node.name} dropped the connection before the end. Try again. "
        "If it goes on, ask whether this workstation is allowed to do this."
    )
