from importlib.metadata import distribution
from pathlib import Path
from runpy import run_path

import pytest

write_notices = run_path(str(Path(__file__).parents[1] / "packaging" / "notices.py"))["write_notices"]


def test_a_library_whose_wheel_has_no_notice_gets_one(tmp_path):
    codec = next(file for file in distribution("pyjpegls").files if file.name.startswith("_CharLS"))
    write_notices({Path(codec.name): Path(codec.locate())}, tmp_path)
    assert "pyjpegls 1." in (tmp_path / "INDEX.txt").read_text(encoding="utf-8")
    assert "Jan de Vaan" in (tmp_path / "CharLS.txt").read_text(encoding="utf-8")
    assert "OPEN FONT LICENSE" in (tmp_path / "Inter.txt").read_text(encoding="utf-8").upper()


@pytest.mark.parametrize(("package", "words"), [("pyqtgraph", "MIT License"), ("psygnal", "Redistribution")])
def test_a_package_of_python_code_brings_its_licence(tmp_path, package, words):
    write_notices({Path(package, "__init__.pyc"): tmp_path / "compiled"}, tmp_path / "licences")
    assert words in (tmp_path / "licences" / f"{package}.txt").read_text(encoding="utf-8")


def test_a_gpl_library_stops_the_build(tmp_path):
    files = {Path(name): tmp_path / name for name in ("cv2/.dylibs/libx264.164.dylib", "libz.so.1")}
    with pytest.raises(SystemExit, match=r"GPL code: libx264\.164\.dylib\."):
        write_notices(files, tmp_path / "licences")
