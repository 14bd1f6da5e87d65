"""Correct, export, train, compare, activate, reread and roll back, with the real model and processes."""

from itertools import count
from pathlib import Path

import numpy as np

from dicom_files import save
from msvcl_app.demo.anatomy import MASS_RADIUS_MM, MASS_SIDE, draw_view, mass_centre_mm
from msvcl_app.site.folders import site_folder
from msvcl_app.site.pseudonyms import Pseudonyms
from msvcl_app.site.runs import latest_run
from msvcl_app.window.dialogs.site.models import ModelsDialog
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.exam.findings import FindingKind
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.identity import Identity
from msvcl_core.exam.image import ImageInfo, View
from msvcl_core.home import active_model
from msvcl_resources import STARTER_MODEL
from reading_room import scored, store_results, view
from site_room import rows

SPACING_MM = 0.6
STAGES = ("styles", "pretrain", "detector", "masses", "matcher", "density", "judge")
BRIEF = 'extends = "site"\n' + "".join(f"[{stage}]\nepochs = 0.01\nbatch = 2\n" for stage in STAGES)


def patient_in(split, start):
    def image(number):
        return ImageInfo(path=Path(), uid="", rows=1, columns=1, identity=Identity(patient_id=str(number)))

    return next(number for number in count(start) if Pseudonyms().split(image(number)) == split)


def write_breast(folder, patient, seed):
    for each in (View.CC, View.MLO):
        values = np.rint(draw_view(MASS_SIDE, each, seed, SPACING_MM) * 4095).astype(np.uint16)
        save(view(f"L{each}", str(patient), spacing=SPACING_MM, values=values), folder / f"{each}.dcm")
    return folder


def correct(room):
    """Rejects what the model suggests, and draws and links the phantom's mass."""
    session, editor = room.session, room.station.editor
    while suggested := [lesion for lesion in session.lesions if lesion.verdict == "suggested"]:
        session.select(suggested[0])
        editor.reject()
    for image in session.images.values():
        centre = mass_centre_mm(image.view)
        corners = [(at + side * MASS_RADIUS_MM) / SPACING_MM for side in (-1, 1) for at in centre]
        editor.draw(image, Box(*corners), FindingKind.MASS)
    editor.link(*next(pair for pair in editor.partners() if pair[0].score is None))
    room.sign()


def test_the_whole_loop(rooms, tmp_path):
    room, first = rooms(), read_manifest(STARTER_MODEL).id
    starter = first.version
    for seed, split in enumerate(("train", "test"), 1):
        exam = write_breast(tmp_path / split, patient_in(split, 1000 * seed), seed)
        correct(room.open(store_results(exam, scored(0.99), first)))
    images, masses = room.export(tmp_path / "export")
    assert (len(masses), {row["annotated"] for row in images}) == (4, {"yes"})

    acceptance = room.show("site.acceptance")
    assert not room.choose(acceptance, "Test", "")
    room.wait(lambda: acceptance.comparison.isVisible() or "early" in acceptance.state.text())
    assert rows(acceptance.comparison.figures)[0][0] == "All cases (patients: 2, images: 4, masses: 4)"

    (site_folder() / "preset.toml").write_text(BRIEF, encoding="utf-8")
    training = room.show("site.training")
    assert rows(training.case_counts)[0] == ["To train on", "1", "1", "2", "2", "0", "0", "0"]
    assert "2 of 30 masses, so a comparison gives no verdict" in training.advice.text()
    assert not room.choose(training, "Start training", "")
    room.click("Stop", training)
    room.wait(lambda: training.state.text() == "Stopped")
    room.click("Resume", training)

    room = rooms()
    training = room.show("site.training")
    assert latest_run().training.running
    room.open(write_breast(tmp_path / "unread", 9, 3))  # reading goes on
    assert room.session.result.model.version == starter
    room.wait(lambda: not latest_run().phase.busy)
    training.refresh()
    assert "is ready" in training.state.text(), training.log.toPlainText()
    assert list(zip(*training.curve.line.getData(), strict=True)) == training.curve.stage.losses
    assert active_model() == STARTER_MODEL

    room.click("Compare with the active model", training)
    room.wait(lambda: not latest_run().phase.busy)
    training.refresh()
    assert training.comparison.verdict.text() == "Too few cases to tell", training.log.toPlainText()
    assert rows(training.comparison.figures)[0][0] == "All cases (patients: 1, images: 2, masses: 2)"

    room.click("Add to the models…", training)
    (models,) = room.window.findChildren(ModelsDialog)
    assert "Too few cases to tell" in room.agree(models, "Activate")
    new = read_manifest(active_model())
    assert (new.history[0]["parent"], new.history[0]["patients"]) == (starter, 1)
    room.settle()
    assert room.session.result.model.version == new.version != starter
    assert {image.status for image in room.session.result.images} == {"analysed"}
    unread = room.session.exam.key
    assert room.open(tmp_path / "test").session.result.model.version == starter

    room.station.open_exam(unread)
    room.agree(models, "Roll back")
    assert (active_model(), room.session.result.model.version) == (STARTER_MODEL, starter)
