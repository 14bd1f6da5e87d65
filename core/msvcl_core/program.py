"""What both commands do first."""

import multiprocessing
import sys

from msvcl_core.dicom.decoders import FROZEN_FLAG


def begin() -> None:
    """A packaged program has no Python to start but itself, so it may be meant as a worker or a decoder."""
    multiprocessing.freeze_support()
    if sys.argv[1:] == [FROZEN_FLAG]:
        from msvcl_core.dicom.codecs import serve

        serve()
        sys.exit()
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a file's name may not fit the terminal's encoding
            stream.reconfigure(errors="replace")
