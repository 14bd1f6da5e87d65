import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test reads or writes the user's own readings."""
    monkeypatch.setenv("MSVCL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
