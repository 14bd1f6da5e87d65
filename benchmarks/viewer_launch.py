"""From launch to the first picture, against importing Qt and pyqtgraph and decoding that file."""

import os
import subprocess
import sys
from functools import partial

from _dicom import best_seconds, workspace
from _viewer import write_large_exam
from pydicom import dcmread
from pydicom.uid import JPEGLSLossless

BASELINE = """
import os, sys, PySide6.QtWidgets, pyqtgraph, pydicom
pydicom.dcmread(sys.argv[1]).pixel_array
os._exit(0)
"""
# The command as users run it. It ends as soon as a picture has been drawn.
OURS = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "msvcl_app.window.monitors":
        import msvcl_app.window.drawing as drawing
        draw = drawing.draw_greys
        drawing.draw_greys = lambda *arguments: (draw(*arguments), os._exit(0))
sys.addaudithook(watch)
from msvcl_app.cli import main
main()
"""

with workspace() as work:
    plain, packed = write_large_exam(work / "exam")[0], work / "packed.dcm"
    image = dcmread(plain)
    image.compress(JPEGLSLossless)
    image.save_as(packed)
    os.environ["PYTHONPYCACHEPREFIX"] = str(work / "bytecode")  # as installed, both start from bytecode
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name, file in (("uncompressed", plain), ("JPEG-LS", packed)):
        runs = (
            partial(subprocess.run, [sys.executable, "-c", code, file], check=True)
            for code in (BASELINE, OURS)
        )
        baseline, ours = best_seconds(*runs, rounds=6)
        print(
            f"{name}: baseline {baseline:.2f} s, first picture {ours:.2f} s, "
            f"{ours / baseline:.2f}× (target at most 1.5×)"
        )
