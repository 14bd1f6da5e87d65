import json
from dataclasses import asdict

import pytest

from msvcl_app.window.theme import apply_theme
from msvcl_core.analysis.manifest import OperatingPoint, read_manifest
from msvcl_resources import STARTER_MODEL
from reading_room import MODEL, Room, store_results, write_exam


@pytest.fixture(scope="session")
def known_model(tmp_path_factory):
    """A model's description without weights, for results that the tests store themselves."""
    folder = tmp_path_factory.mktemp("model")
    points = [
        OperatingPoint(
            threshold=threshold,
            sensitivity=found - 0.1,
            false_per_image=2 * marks,
            marks_per_normal_image=marks,
            cancers_found=found,
        )
        for threshold, found, marks in [(0.8, 0.5, 0.1), (0.5, 0.75, 0.4), (0.2, 0.9, 1.5)]
    ]
    shares = {"low": (0.7, 0.05), "intermediate": (0.25, 0.15), "high": (0.05, 0.8)}
    manifest = read_manifest(STARTER_MODEL).model_dump(mode="json") | {
        "faint_threshold": MODEL.faint_threshold,
        "bands": asdict(MODEL.bands),
        "band_shares": {band: {"normals": n, "cancers": c} for band, (n, c) in shares.items()},
        "name": MODEL.name,
        "version": MODEL.version,
        "threshold": MODEL.threshold,
        "operating_points": [point.model_dump() for point in points],
        "population": "scanned films",
        "styles": {"ge": "GE digital", "lumisys": "Lumisys film"},
        "evaluated_on": ["ge"],
    }
    (folder / "model.json").write_text(json.dumps(manifest), encoding="utf-8")
    (folder / "MODEL_CARD.md").write_text("# A known model\n\nIts card.", encoding="utf-8")
    return folder


@pytest.fixture
def rooms(qtbot, qapp, known_model):
    """Opens windows on one home folder. A second one is the product after a restart."""
    apply_theme(qapp)
    opened = []

    def open_room(model=known_model):
        opened.append(Room(qtbot, model))
        return opened[-1]

    yield open_room
    for each in opened:
        each.close()


@pytest.fixture
def room(rooms):
    return rooms()


@pytest.fixture
def unaided(rooms, tmp_path):
    """A window with no model at all."""
    return rooms(tmp_path / "no model")


@pytest.fixture
def exam(tmp_path):
    return store_results(write_exam(tmp_path / "exam"))


@pytest.fixture
def reading(room, exam):
    """Four views are open. Finding 1 is in LCC and LMLO, and finding 2 in LMLO only."""
    return room.open(exam)
