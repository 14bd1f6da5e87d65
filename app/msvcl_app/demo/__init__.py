"""The demo: a generated four-view exam of nobody, which goes through the real reader and model."""

import shutil
import tempfile
from pathlib import Path

from msvcl_core.home import private_home

_REVISION = 3  # raise it when the phantom changes, so that a stored copy is made again


def demo_exam() -> Path:
    """A folder of four DICOM files, made on first use."""
    folder = private_home() / "demo" / f"phantom-{_REVISION}"
    if not all((folder / f"{name}.dcm").is_file() for name in ("RCC", "LCC", "RMLO", "LMLO")):
        from msvcl_app.demo.files import write_phantom

        folder.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        for file in write_phantom(draft, revision=_REVISION):
            file.replace(folder / file.name)
        shutil.rmtree(draft)
    return folder
