"""Gathers the licences of everything in the bundle, and keeps GPL code out of it."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from importlib.metadata import Distribution, distributions
from pathlib import Path

from msvcl_resources import FOLDER as RESOURCES

HERE = Path(__file__).parent
# A Rust wheel lists its crates and their licences in CycloneDX.
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|copyright|\.cyclonedx\.json$", re.IGNORECASE)
# Libraries that a wheel or the system can bring along unasked. OpenCV for macOS has brought x264.
_GPL_LIBRARY = re.compile(
    r"(lib)?(readline|gdbm|x26[45]|xvidcore|postproc|rubberband|vidstab|imagequant|jbig|fftw3f?"
    r"|Qt6?(Charts|Graphs|Lottie|QuickTimeline|VirtualKeyboard|WaylandCompositor))\b.*\.(so|dylib|dll)\b"
)
_GPL_WITH_EXCEPTION = ("pyinstaller", "pyinstaller-hooks-contrib")


def write_notices(bundled: Mapping[Path, Path], folder: Path) -> None:
    """`bundled` gives the source of each file in the bundle."""
    sources = {path.resolve() for path in bundled.values()}
    compiled = {name.with_suffix(".py").as_posix() for name in bundled if name.suffix == ".pyc"}
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE / "licences", folder)
    index, gpl = [], [name.name for name in bundled if _GPL_LIBRARY.match(name.name)]
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        files = {Path(str(file.locate())).resolve() for file in package.files or ()}
        if files & sources or compiled.intersection(map(str, package.files or ())):
            index.append(f"{package.name} {package.version}: {_licence_name(package)}")
            texts = [*filter(_is_licence, files)] or [file for file in files if file.name == "METADATA"]
            _join(texts, folder / f"{package.name}.txt")
            sources -= files
            gpl += [package.name] * _is_gpl_only(package)
    if gpl:
        raise SystemExit(f"The bundle would hold GPL code: {', '.join(gpl)}. Leave it out in msvcl.spec.")
    for name in _debian_packages(sources):
        index.append(f"{name}: a library of the system that built this bundle")
        _join([Path("/usr/share/doc", name, "copyright")], folder / f"{name}.txt")
    pythons = [Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt")]
    _join(pythons, folder / "Python.txt")
    shutil.copy(RESOURCES / "fonts" / "LICENSE.txt", folder / "Inter.txt")
    shutil.copy(HERE.parent / "LICENSE", folder / "msvcl.txt")
    with (folder / "INDEX.txt").open("a", encoding="utf-8") as listing:
        listing.writelines(f"{line}\n" for line in dict.fromkeys(index))


def _licence_name(package: Distribution) -> str:
    about = package.metadata
    classifiers = [c.split(" :: ")[-1] for c in about.get_all("Classifier", []) if c.startswith("License ::")]
    names: list[str] = about.get_all("License-Expression") or classifiers or about.get_all("License", [])
    return ", ".join(names).partition("\n")[0] or "see its file"


def _is_gpl_only(package: Distribution) -> bool:
    choices = re.split(r" OR |, ", _licence_name(package))
    return package.name not in _GPL_WITH_EXCEPTION and all(re.search(r"\bA?GPL", each) for each in choices)


def _is_licence(file: Path) -> bool:
    return bool(_LICENCE_FILE.search(file.name)) and file.suffix not in (".py", ".pyc")


def _join(files: Iterable[Path], target: Path) -> None:
    if texts := dict.fromkeys(file.read_bytes() for file in sorted(files) if file.is_file()):
        target.write_bytes((b"\n\n" + b"=" * 79 + b"\n\n").join(texts))


def _debian_packages(files: Iterable[Path]) -> list[str]:
    patterns = [f"*/{file.name}" for file in files if ".so" in file.name and file.parts[1] in ("usr", "lib")]
    if not patterns or not shutil.which("dpkg-query"):
        return []
    found = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True, check=False)
    return sorted(set(re.findall(r"^([a-z0-9.+-]+):", found.stdout, re.MULTILINE)))
