"""What calling and listening share: what may be stored, time limits and TLS."""

import socket
import ssl
from typing import Any

from pydicom import uid
from pynetdicom import AE, _config
from pynetdicom.events import Event

from msvcl_app.pacs.config import Certificates, Network
from msvcl_core.dicom import classes
from msvcl_core.errors import UserError

CONNECT_S, SILENCE_S = 10, 120
IMAGE_CLASSES = (
    classes.MAMMOGRAM,
    classes.RAW[0],
    *classes.TOMOSYNTHESIS,
    classes.SECONDARY_CAPTURE,
    uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage,
    uid.ComputedRadiographyImageStorage,
    uid.DigitalXRayImageStorageForPresentation,
)
OTHER_CLASSES = (
    classes.CAD_REPORT,
    classes.PRESENTATION_STATE,
    uid.XRayRadiationDoseSRStorage,
    uid.KeyObjectSelectionDocumentStorage,
    uid.BasicTextSRStorage,
    uid.EnhancedSRStorage,
    uid.ComprehensiveSRStorage,
    uid.EncapsulatedPDFStorage,
    uid.RawDataStorage,
)
PLAIN_SYNTAXES = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
SYNTAXES = (
    *PLAIN_SYNTAXES,
    *(uid.JPEGLosslessSV1, uid.JPEGLossless, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.RLELossless),
    *(uid.ExplicitVRBigEndian, uid.JPEG2000, uid.JPEGLSNearLossless, uid.JPEGBaseline8Bit),
    uid.JPEGExtended12Bit,
)

# Its log lines hold names and IDs.
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = _config.LOG_RESPONSE_IDENTIFIERS = False


def own_entity(network: Network) -> AE:
    entity = AE(network.ae_title)
    entity.connection_timeout = entity.acse_timeout = CONNECT_S
    entity.dimse_timeout = entity.network_timeout = SILENCE_S
    entity.maximum_pdu_size = 1 << 17
    return entity


def tune_socket(event: Event) -> None:
    """Without a limit on the socket, a peer that stalls inside a message would block for ever."""
    wrapper = event.assoc.dul.socket
    if wrapper and wrapper.socket:
        wrapper.socket.settimeout(SILENCE_S)
        wrapper.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


class _ServerContext(ssl.SSLContext):
    def wrap_socket(self, sock: socket.socket, *_: Any, **__: Any) -> ssl.SSLSocket:
        """pynetdicom shakes hands on the thread that accepts, where a silent caller would block others."""
        return super().wrap_socket(sock, server_side=True, do_handshake_on_connect=False)


def tls_context(certificates: Certificates, *, listening: bool) -> ssl.SSLContext:
    """A listener with an authority also requires its callers' certificates."""
    context = (
        _ServerContext(ssl.PROTOCOL_TLS_SERVER) if listening else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    file = certificates.own
    try:
        if file:
            context.load_cert_chain(file, certificates.key, password="")
        if file := certificates.authority:
            context.load_verify_locations(file)
            context.verify_mode = ssl.CERT_REQUIRED
        elif not listening:
            context.load_default_certs()
    except OSError as error:
        raise UserError(
            f"{file} or its key cannot be used for TLS ({error.strerror}). Give PEM files with no password."
        ) from error
    return context
