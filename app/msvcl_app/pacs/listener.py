"""Accepts echoes and images, from configured callers only."""

import errno
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pynetdicom import build_context, evt
from pynetdicom.events import Event

from msvcl_app.pacs.config import Network, Node, config_file
from msvcl_app.pacs.inbox import Inbox
from msvcl_app.pacs.transport import (
    IMAGE_CLASSES,
    OTHER_CLASSES,
    SYNTAXES,
    own_entity,
    tls_context,
    tune_socket,
)
from msvcl_core.dicom.classes import VERIFICATION
from msvcl_core.errors import UserError

MOST_ASSOCIATIONS = 16
_PERMANENT, _BY_USER, _UNKNOWN_CALLER = 1, 1, 3  # PS3.8 9.3.4

log = logging.getLogger(__name__)


class PortTaken(UserError):
    """Most likely by `msvcl serve`."""


@contextmanager
def listening(network: Network, inbox: Inbox) -> Iterator[None]:
    address, callers = network.listen, [node for node in network.nodes if node.may_send]
    if address is None or not callers:
        raise UserError(
            "Receiving is not set up. Under PACS > Set up in the window, turn it on and add a node "
            "that may send. "
            f"Or give `listen`, and a node with `may_send`, in {config_file()}."
        )

    def store(event: Event) -> int:
        # What a reader retrieves, priors among it, must not have results sent back unasked.
        originator = getattr(event.request, "MoveOriginatorApplicationEntityTitle", None) or ""
        return inbox.keep(event, to_analyse=originator.strip() != network.ae_title)

    entity = own_entity(network)
    entity.maximum_associations = MOST_ASSOCIATIONS
    entity.require_called_aet = True
    entity.require_calling_aet = [node.ae_title for node in callers]
    for accepted in (VERIFICATION, *IMAGE_CLASSES, *OTHER_CLASSES):
        entity.add_supported_context(accepted, list(SYNTAXES))
    context = tls_context(network.certificates, listening=True) if address.tls else None
    try:
        server = entity.start_server(
            (address.host, address.port),
            block=False,
            ssl_context=context,
            evt_handlers=[
                (evt.EVT_CONN_OPEN, tune_socket),
                (evt.EVT_REQUESTED, _admit, [callers]),
                (evt.EVT_C_STORE, store),
            ],
        )
    except OSError as error:
        kind = PortTaken if error.errno == errno.EADDRINUSE else UserError
        raise kind(
            f"Cannot listen on {address.host}:{address.port} ({error.strerror}). "
            "Stop what uses that port, or choose another address."
        ) from error
    try:
        yield
    finally:
        if server:
            server.shutdown()
        for association in entity.active_associations:
            # Not an abort: pynetdicom raises on one for a caller that has said nothing yet.
            if (wrapper := association.dul.socket) and wrapper.socket:
                with suppress(OSError):
                    wrapper.socket.shutdown(socket.SHUT_RDWR)


def _admit(event: Event, callers: list[Node]) -> None:
    """An AE title is no secret, so the caller's address must be its node's too."""
    association = event.assoc
    title = getattr(association.requestor.primitive, "calling_ae_title", "").strip()
    address = association.requestor.address
    if any(
        node.ae_title == title and address.removeprefix("::ffff:") in _addresses(node) for node in callers
    ):
        _prefer_callers_syntaxes(event)
    else:
        log.warning("Refused the unknown caller %r at %s.", title, address)
        association.acse.send_reject(_PERMANENT, _BY_USER, _UNKNOWN_CALLER)
        association.kill()


def _addresses(node: Node) -> set[object]:
    with suppress(OSError, UnicodeError):
        return {found[4][0] for found in socket.getaddrinfo(node.host, None)}
    return set()


def _prefer_callers_syntaxes(event: Event) -> None:
    """A caller lists first what it has stored. Any other choice makes it convert, perhaps with loss."""
    offered: dict[object, list[str]] = {}
    for context in getattr(event.assoc.requestor.primitive, "presentation_context_definition_list", ()):
        known = [syntax for syntax in context.transfer_syntax if syntax in SYNTAXES]
        offered.setdefault(context.abstract_syntax, []).extend(known)
    acceptor = event.assoc.acceptor
    acceptor.supported_contexts = [
        build_context(name, list(dict.fromkeys(offered[name])))
        for context in acceptor.supported_contexts
        if (name := context.abstract_syntax) and offered.get(name)
    ] or acceptor.supported_contexts
