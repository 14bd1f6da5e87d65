"""The bundle's entry point. Its programs are one runtime under several names."""

import os
import sys
from pathlib import Path

# Started by a double-click on Windows, a program has no standard streams, and libraries assume them.
for stream in ("stdout", "stderr"):
    if getattr(sys, stream) is None:
        setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115

if Path(sys.executable).stem == "msvcl-train":
    from msvcl_training.cli import main
else:
    from msvcl_app.cli import main

main()
