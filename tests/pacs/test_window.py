"""The PACS menu, in the real window."""

from dataclasses import replace

import pytest
from pydicom import dcmread
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from dicom_files import foreign_finding, foreign_report, save
from exported import snapshot_for, write_exam
from msvcl_app.export.objects import write_results
from msvcl_app.pacs.config import Network, config_file, load_network
from msvcl_app.station.workstation import Workstation
from msvcl_app.window.dialogs.pacs.queue import QueueDialog
from msvcl_app.window.dialogs.pacs.search import SearchDialog
from msvcl_app.window.dialogs.pacs.setup import SetupDialog
from msvcl_app.window.main import MainWindow
from msvcl_app.window.theme import apply_theme
from msvcl_core.exam.grouping import group_exams
from msvcl_core.sources import scan
from pacs_nodes import Orthanc, needs_orthanc

PATIENCE_MS = 60_000


@pytest.fixture
def window(qapp, qtbot):
    apply_theme(qapp)
    station = Workstation()
    made = MainWindow(station)
    made.notices = []
    station.events.notice.connect(made.notices.append)
    made.show()
    yield made
    made.hide()
    station.close()
    made.deleteLater()


@pytest.fixture
def wait(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


@pytest.fixture
def open_exam(window, wait, tmp_path):
    """Opens a folder whose result is in the store already, so that no worker need start."""

    def open_it(folder):
        station, result = window.station, snapshot_for(folder).result
        (exam,) = group_exams(scan(folder.glob("*.dcm")))
        station.store.results.save(exam, replace(result, model=station.model.manifest.id))
        station.open_paths([folder.parent])
        wait(lambda: station.session and station.settled and station.session.result)
        return station.session

    return open_it


def command(window, name, dialog=None):
    window.commands.actions[name].trigger()
    return dialog and window.findChild(dialog)


def test_a_node_is_set_up_tested_searched_and_read_with_its_priors(window, wait, qtbot, archive):
    setup = command(window, "pacs.search", SetupDialog)  # there is no node yet
    setup.add.click()
    setup.main_button.click()
    assert "AE title" in setup.problem.text() and not config_file().exists()
    for name, text in {
        "ae_title": "ORTHANC",
        "host": archive.node.host,
        "port": str(archive.node.port),
    }.items():
        setup.node.fields[name].setText(text)
    setup.test.click()
    wait(lambda: setup.note.text() == "PACS answers.")
    setup.main_button.click()
    assert load_network() == Network(nodes=(archive.node.model_copy(update={"name": "PACS"}),))

    finder = command(window, "pacs.search", SearchDialog)
    qtbot.keyClicks(finder.patient_id, "A1")
    qtbot.keyClick(finder.patient_id, Qt.Key.Key_Return)
    wait(lambda: finder.table.topLevelItemCount() == 3)
    assert finder.table.topLevelItem(0).text(0) == "Müller, Zoë"
    with qtbot.waitSignal(finder.accepted, timeout=PATIENCE_MS):
        finder.retrieve_button.click()
    assert len(window.station.session.exam.images) == 4
    assert [prior.taken.year for prior, _ in window.station.priors()] == [2023, 2021]


@needs_orthanc
def test_a_failed_send_stays_visible_until_it_is_retried(window, wait, open_exam, tmp_path):
    orthanc = Orthanc(tmp_path / "orthanc")
    Network(nodes=(orthanc.node,)).save(config_file())
    write_exam(tmp_path / "in" / "exam")
    open_exam(tmp_path / "in" / "exam")
    receivers = window.commands.lists["pacs.receivers"]
    receivers.aboutToShow.emit()
    receivers.actions()[0].trigger()
    wait(lambda: window.status.unsent.isVisible() and any("Not sent yet" in each for each in window.notices))
    window.status.unsent.click()
    queue = window.findChild(QueueDialog)
    assert "does not answer" in queue.reason.text() and "PHANTOM" in queue.table.topLevelItem(0).text(0)
    with orthanc:
        queue.retry.click()
        wait(
            lambda: "Results were sent to Archive." in window.notices and not queue.table.topLevelItemCount()
        )


def test_an_export_says_what_the_reader_confirmed(window, wait, open_exam, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    write_exam(tmp_path / "in" / "exam")
    session = open_exam(tmp_path / "in" / "exam")
    window.station.settings.reader = "AB"
    session.select(session.lesions[0])
    window.station.editor.accept()
    command(window, "pacs.export")
    wait(lambda: any("Wrote 3 DICOM files" in each for each in window.notices))
    words = dcmread(next((tmp_path / "out").glob("summary*"))).ImageComments
    assert words.count("Confirmed by the reader (AB)") == words.count("Suggested by the model only") == 1


def test_marks_that_are_held_back_do_not_leak_through_an_export(window, open_exam, tmp_path):
    window.station.settings.hold_back_marks = True
    write_exam(tmp_path / "in" / "exam")
    open_exam(tmp_path / "in" / "exam")
    command(window, "pacs.export")
    assert "held back" in window.notices[-1]


def test_another_systems_marks_are_drawn_and_our_own_are_not_drawn_twice(window, wait, open_exam, tmp_path):
    folder = tmp_path / "in" / "exam"
    image = dcmread(write_exam(folder)[0])
    findings = [foreign_finding([200, 250]), foreign_finding([220, 270], intent="111151")]
    save(
        foreign_report(image.SOPInstanceUID, findings, study=image.StudyInstanceUID),
        folder.parent / "cad.dcm",
    )
    write_results(snapshot_for(folder), folder.parent)
    session = open_exam(folder)
    wait(lambda: session.foreign)
    assert [(mark.image, mark.outline, mark.label) for mark in session.foreign] == [
        (image.SOPInstanceUID, ((200, 250),), "Other CAD: mass")
    ]
    command(window, "pacs.optional_marks")
    wait(lambda: len(session.foreign) == 2)
