"""The child process of `decoders`: compressed frames in, arrays or reasons out."""

import os
import pickle
import signal
import struct
import sys
from typing import Any

import numpy as np
from pydicom.encaps import encapsulate
from pydicom.pixels.decoders.base import get_decoder
from pydicom.uid import UID, JPEG2000TransferSyntaxes, JPEGExtended12Bit, JPEGLossless, JPEGLSTransferSyntaxes

# pydicom would take GDCM, which needs 2.3 times the work for JPEG-LS and 1.25 times for JPEG 2000.
_FASTEST = dict.fromkeys(JPEGLSTransferSyntaxes, "pyjpegls") | dict.fromkeys(
    JPEG2000TransferSyntaxes, "pylibjpeg"
)
_END_OF_IMAGE = b"\xff\xd9"
_JPEG_FRAME_MARKERS = {*range(0xC0, 0xD0), 0xF7} - {0xC4, 0xC8, 0xCC}


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # codecs print
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        pickle.dump(_decompress(*pickle.load(sys.stdin.buffer)), replies, 5)
        replies.flush()


def _decompress(syntax: str, frame: bytes, options: dict[str, Any]) -> np.ndarray | str:
    try:
        # A codec allocates what its own header says, so that must be the size that passed the limit.
        size = _coded_size(frame)
        if size not in (None, (options["rows"], options["columns"])):
            return "The compressed picture has another size than the header says. Export the image again."
        if size and _END_OF_IMAGE not in frame.rstrip(b"\0")[-64:]:  # a codec would fill the rest with grey
            return "The compressed picture is cut off. Export the image again."
        # pydicom withholds 12-bit lossy JPEG from GDCM, which goes by the codestream and does decode it.
        twelve_bit = syntax == JPEGExtended12Bit and options["bits_stored"] > 8
        decoder = get_decoder(JPEGLossless if twelve_bit else UID(syntax))
        plugin = _FASTEST.get(UID(syntax), "")
        values, _ = decoder.as_array(encapsulate([frame]), raw=True, decoding_plugin=plugin, **options)
    except Exception:  # each codec has its own
        return f"Cannot decode the pixel data ({UID(syntax).name}). Export the image uncompressed."
    return np.require(values, requirements=["C", "W"])


def _coded_size(frame: bytes) -> tuple[int, int] | None:
    """Rows and columns from a JPEG or JPEG-LS frame header, or from JPEG 2000's SIZ."""
    if frame.startswith(b"\xff\xd8"):
        at = 2
        while frame[at + 1] not in _JPEG_FRAME_MARKERS:
            at += 1 if frame[at + 1] == 0xFF else 2 + int.from_bytes(frame[at + 2 : at + 4])
        return struct.unpack_from(">HH", frame, at + 5)
    if (at := frame.find(b"\xff\x4f\xff\x51", 0, 4096)) >= 0:
        right, bottom, left, top = struct.unpack_from(">4L", frame, at + 8)
        return bottom - top, right - left
    return None


if __name__ == "__main__":
    serve()
