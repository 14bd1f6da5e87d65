"""Gathers the licences of everything in the bundle."""

import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from importlib.metadata import Distribution, distributions
from pathlib import Path

HERE = Path(__file__).parent
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|copyright", re.IGNORECASE)


def write_notices(bundled: Mapping[Path, Path], folder: Path) -> None:
    """`bundled` gives the source of each file in the bundle."""
    sources = {path.resolve() for path in bundled.values()}
    compiled = {name.with_suffix(".py").as_posix() for name in bundled if name.suffix == ".pyc"}
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    index = []
    for package in sorted(distributions(), key=lambda package: package.name.lower()):
        files = {Path(str(file.locate())).resolve() for file in package.files or ()}
        if files & sources or compiled.intersection(map(str, package.files or ())):
            index.append(f"{package.name} {package.version}: {_licence_name(package)}")
            texts = [*filter(_is_licence, files)] or [file for file in files if file.name == "METADATA"]
            _join(texts, folder / f"{package.name}.txt")
            sources -= files
    for name in _debian_packages(sources):
        index.append(f"{name}: a library of the system that built this bundle")
        _join([Path("/usr/share/doc", name, "copyright")], folder / f"{name}.txt")
    pythons = [Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt")]
    _join(pythons, folder / "Python.txt")
    shutil.copy(HERE / "qt-licence.txt", folder / "Qt.txt")
    (folder / "INDEX.txt").write_text("\n".join(dict.fromkeys(index)) + "\n", encoding="utf-8")


def _licence_name(package: Distribution) -> str:
    about = package.metadata
    classifiers = [c.split(" :: ")[-1] for c in about.get_all("Classifier", []) if c.startswith("License ::")]
    names: list[str] = about.get_all("License-Expression") or classifiers or about.get_all("License", [])
    return ", ".join(names).partition("\n")[0] or "see its file"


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
