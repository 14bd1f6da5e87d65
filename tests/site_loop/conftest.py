import hashlib
import json

import pytest

from msvcl_app.site.runs import latest_run
from msvcl_app.window.theme import apply_theme
from msvcl_resources import STARTER_MODEL
from reading_room import MODEL
from site_room import SiteRoom


@pytest.fixture
def rooms(qtbot, qapp):
    """Opening a second window closes the first, as a restart does."""
    apply_theme(qapp)
    opened = []

    def open_room(model=None):
        if opened:
            opened.pop().close()
        opened.append(SiteRoom(qtbot, model))
        return opened[-1]

    yield open_room
    for each in opened:
        each.close()
    if run := latest_run():
        run.training.stop()
        run.comparing.stop()


@pytest.fixture
def known_model(tmp_path):
    """Sound checksums, but weights that are none: for results that the tests store themselves."""
    folder = tmp_path / "known"
    folder.mkdir()
    (folder / "detector.safetensors").write_bytes(b"weights")
    manifest = json.loads((STARTER_MODEL / "model.json").read_text(encoding="utf-8")) | {
        "name": MODEL.name,
        "version": MODEL.version,
        "threshold": MODEL.threshold,
        "styles": {"own": "Our scanner"},
        "checksums": {"detector.safetensors": hashlib.sha256(b"weights").hexdigest()},
    }
    (folder / "model.json").write_text(json.dumps(manifest), encoding="utf-8")
    return folder


@pytest.fixture
def room(rooms, known_model):
    return rooms(known_model)
