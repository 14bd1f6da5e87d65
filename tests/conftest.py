import os
import sys

import pytest

from msvcl_app.cli import main

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test reads or writes the user's own readings."""
    monkeypatch.setenv("MSVCL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def msvcl(monkeypatch, capsys):
    """Runs the command, and gives its exit status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["msvcl", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """Phantoms in `data`, and the preset `toy.toml`."""
    from toy_grid import write_phantoms, write_preset  # loads torch, which most tests do not need

    folder = tmp_path_factory.mktemp("toy")
    write_phantoms(folder / "data")
    write_preset(folder)
    return folder
