"""`msvcl doctor`: what is installed, and whether each part works."""

import io
import platform
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from msvcl_core.errors import UserError
from msvcl_core.home import home

if TYPE_CHECKING:
    from msvcl_core.analysis.analyser import Analyser

LIBRARIES = ("torch", "timm", "numpy", "pydicom", "pynetdicom")
SYNTAXES = {
    "JPEG": "1.2.840.10008.1.2.4.50",
    "JPEG Lossless": "1.2.840.10008.1.2.4.70",
    "JPEG-LS": "1.2.840.10008.1.2.4.80",
    "JPEG 2000": "1.2.840.10008.1.2.4.90",
    "RLE": "1.2.840.10008.1.2.5",
}

_SIDE, _GREY = 32, 128


def examine(model: Path, device: str | None) -> bool:
    """Prints a line for each part, and tells whether all of them work. One failure hides no other."""

    @cache
    def analyser() -> "Analyser":
        from msvcl_core.analysis.analyser import Analyser

        return Analyser.open(model, device)

    checks: dict[str, Callable[[], str]] = {
        "MSVCL": lambda: f"{version('msvcl')}, Python {platform.python_version()}, {platform.platform()}",
        "Libraries": lambda: ", ".join(f"{name} {version(name)}" for name in LIBRARIES),
        "Window": _window,
        "Storage": _storage,
        "Readings": _readings,
        **{name: partial(_decoder, syntax) for name, syntax in SYNTAXES.items()},
        "Device": partial(_device, device),
        "Model": lambda: f"{analyser().manifest.name} {analyser().manifest.version}, in {model}",
        "Self-test": lambda: _self_test(analyser()),
    }
    passed = [_report(name, check) for name, check in checks.items()]
    typer.echo(
        "Everything works." if all(passed) else f"{passed.count(False)} of {len(passed)} checks failed."
    )
    return all(passed)


def _report(name: str, check: Callable[[], str]) -> bool:
    try:
        works, text = True, check()
    except UserError as error:
        works, text = False, str(error)
    except Exception as error:  # a broken installation can raise anything
        works, text = False, f"{type(error).__name__}: {error}. Install MSVCL again."
    verdict = typer.style("ok    ", fg="green") if works else typer.style("FAILED", fg="red")
    typer.echo(f"{verdict} {name:<14}  {text}")
    return works


def _window() -> str:
    from PySide6.QtCore import QLibraryInfo, QPluginLoader, qVersion

    name = {"Windows": "qwindows", "Darwin": "qcocoa"}.get(platform.system(), "qxcb")
    plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
    loader = QPluginLoader(str(plugins / "platforms" / name))
    if not loader.load():
        raise UserError(f"{loader.errorString()} Install the missing system library.")
    import pyqtgraph  # after Qt, which it takes as it finds it

    return f"Qt {qVersion()}, pyqtgraph {pyqtgraph.__version__}"


def _storage() -> str:
    from msvcl_app.data_folder import usable_home

    try:
        tempfile.TemporaryFile(dir=usable_home()).close()
    except OSError as error:
        raise UserError(
            f"{home()} cannot be written ({error.strerror}). Set MSVCL_HOME to a folder."
        ) from error
    return str(home())


def _readings() -> str:
    from msvcl_app.store.backups import backups
    from msvcl_app.store.connecting import examine_store
    from msvcl_app.store.store import store_file

    state = "sound" if examine_store(store_file()) else "none yet"
    return f"{state}. {next(iter(backups(store_file())), 'No backup yet')}"


def _decoder(syntax: str) -> str:
    from msvcl_core.dicom.decoders import decompress

    options = {
        **dict.fromkeys(("rows", "columns"), _SIDE),
        **dict.fromkeys(("bits_allocated", "bits_stored"), 8),
        **dict.fromkeys(("samples_per_pixel", "number_of_frames"), 1),
        "pixel_representation": 0,
        "photometric_interpretation": "MONOCHROME2",
    }
    try:
        decoded = decompress(syntax, _grey_frame(syntax, options), options)
    except UserError as error:
        raise UserError("Its decoder does not work. Install MSVCL again.") from error
    if decoded.tobytes() != bytes([_GREY]) * _SIDE**2:
        raise UserError("Its decoder gives wrong pixels. Install MSVCL again.")
    return "decodes"


def _grey_frame(syntax: str, options: dict[str, Any]) -> bytes:
    from PIL import Image
    from pydicom.pixels.encoders.base import get_encoder

    if syntax == SYNTAXES["JPEG Lossless"]:
        # pydicom cannot write it. Prediction starts at 128, so each pixel is one bit: "no change".
        frame = f"ffd8 ffc3000b08{_SIDE:04x}{_SIDE:04x}01011100"
        table_and_scan = f"ffc4001400 01{'00' * 15} 00 ffda0008010100010000"
        return bytes.fromhex(f"{frame} {table_and_scan} {'00' * (_SIDE**2 // 8)} ffd9")
    picture = Image.new("L", (_SIDE, _SIDE), _GREY)
    if syntax == SYNTAXES["JPEG"]:
        picture.save(file := io.BytesIO(), "JPEG")
        return file.getvalue()
    return get_encoder(syntax).encode(picture.tobytes(), **options)


def _device(name: str | None) -> str:
    import torch

    from msvcl_core.analysis.device import choose_device, fast_precision

    device = choose_device(name)
    about = (
        torch.cuda.get_device_name(device) if device.type == "cuda" else f"{torch.get_num_threads()} threads"
    )
    return f"{device} ({about}), {str(fast_precision(device)).removeprefix('torch.')}"


def _self_test(analyser: "Analyser") -> str:
    from msvcl_app.demo import demo_exam
    from msvcl_core.exam.findings import Status
    from msvcl_core.sources import read_header

    images = [read_header(file) for file in sorted(demo_exam().glob("*.dcm"))]
    start = time.perf_counter()
    results = analyser.analyse(images).images
    if refused := [result for result in results if result.status is not Status.ANALYSED]:
        raise UserError(f"The synthetic exam was not analysed. {refused[0].reason}")
    marks = sum(len(result.proposals) for result in results)
    return (
        f"{len(results)} synthetic views analysed in {time.perf_counter() - start:.1f} s, with {marks} marks"
    )
