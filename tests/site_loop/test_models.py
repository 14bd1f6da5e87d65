import json
from zipfile import ZipFile

import pytest

from msvcl_app.site import library
from msvcl_core.errors import UserError
from msvcl_core.home import activations_file, active_model
from msvcl_resources import STARTER_MODEL
from reading_room import store_results, write_exam
from site_room import rows


def packed(folder, file, weights=b"weights", **changes):
    manifest = json.loads((folder / "model.json").read_text(encoding="utf-8")) | changes
    with ZipFile(file, "w") as archive:
        archive.writestr("model.json", json.dumps(manifest))
        archive.writestr("detector.safetensors", weights)
    return file


def test_a_model_travels_as_one_file_and_is_not_activated_by_that(rooms, known_model, tmp_path):
    library.pack(known_model, tmp_path / "sent.msvcl-model")
    room = rooms()
    dialog = room.show("site.models")
    for _ in range(2):
        assert not room.choose(dialog, "Import…", tmp_path / "sent.msvcl-model")
    assert [(row[0], row[-1]) for row in rows(dialog.table)] == [("starter", "Active"), ("known", "")]
    assert active_model() == STARTER_MODEL
    assert not room.choose(dialog, "Export…", tmp_path / "again.msvcl-model")
    assert ZipFile(tmp_path / "again.msvcl-model").read("detector.safetensors") == b"weights"


def test_an_exported_model_names_no_folder_that_it_was_trained_on(known_model, tmp_path):
    description = json.loads((known_model / "model.json").read_bytes())
    description["metrics"] = {
        "evaluation": {"data_sets": {"TEST_Patient": {"images": 4}, "b": {"images": 9}}}
    }
    (known_model / "model.json").write_text(json.dumps(description), encoding="utf-8")
    (known_model / "MODEL_CARD.md").write_text("| All | 13 |\n| TEST\\_Patient | 4 |\n", encoding="utf-8")
    library.pack(known_model, tmp_path / "sent.msvcl-model")
    assert b"Patient" not in (tmp_path / "sent.msvcl-model").read_bytes()
    added = library.add(tmp_path / "sent.msvcl-model")
    assert library.verified(added).metrics["evaluation"]["data_sets"]["Data set 1"] == {"images": 4}
    assert "| Data set 1 | 4 |" in (added / "MODEL_CARD.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"weights": b"weighty"}, "Its detector.safetensors is missing or damaged"),
        ({"format": 99}, "Its model.json has format 99"),
        ({"checksums": {}}, "does not list the model's weights"),
        ({"threshold": 0.1}, "A different model here has its version"),
    ],
)
def test_a_bad_model_is_refused_with_the_reason(known_model, tmp_path, changes, reason):
    before = [STARTER_MODEL, library.add(known_model)]
    with pytest.raises(UserError, match=reason):
        library.add(packed(known_model, tmp_path / "bad", **changes))
    assert library.installed() == before


def test_a_cut_off_file_is_refused(known_model, tmp_path):
    file = packed(known_model, tmp_path / "cut")
    file.write_bytes(file.read_bytes()[:300])
    with pytest.raises(UserError, match=r"cut is refused.*damaged"):
        library.add(file)


def test_a_model_that_does_not_load_is_not_activated(rooms, known_model):
    library.add(known_model)
    room = rooms()
    dialog = room.show("site.models")
    dialog.table.setCurrentItem(dialog.table.topLevelItem(1))
    assert "no comparison" in room.agree(dialog, "Activate")
    assert "masses.safetensors is missing" in dialog.problem.text()
    assert active_model() == room.station.model.folder == STARTER_MODEL


def test_rolling_back_changes_the_results_and_styles_in_the_open_window(rooms, known_model, tmp_path):
    library.activate(known := library.add(known_model))
    library.activate(STARTER_MODEL)
    room = rooms()
    room.station.open_paths([store_results(write_exam(tmp_path / "exam"))])
    room.wait(lambda: room.session)  # its analysis by the starter model is under way
    room.agree(room.show("site.models"), "Roll back")
    room.settle()
    assert (active_model(), room.session.result.model.name) == (known, "known")
    assert room.window.style_bar.target.currentText() == "Our scanner"
    assert library.roll_back() == STARTER_MODEL
    with pytest.raises(UserError, match="none to go back to"):
        library.roll_back()


@pytest.mark.parametrize(("text", "reason"), [('{"format": 9}', "has format 9"), ("{", "is damaged")])
def test_an_unreadable_choice_never_falls_back_to_another_model(text, reason):
    activations_file().parent.mkdir(parents=True)
    activations_file().write_text(text)
    with pytest.raises(UserError, match=reason):
        active_model()
