"""With the real model and a real PACS: the marks that come back are the ones that were found."""

import os

import numpy as np
import pytest

from exported import write_exam
from msvcl_app.export.objects import encode_results
from msvcl_app.pacs.config import Listen, Network, Node, config_file
from msvcl_app.pacs.inbox import received_in
from msvcl_app.pacs.outbox import Outbox
from msvcl_app.pacs.retrieve import retrieve
from msvcl_app.pacs.search import Query, search
from msvcl_app.reading.signed import Snapshot
from msvcl_app.store.received import received_folder
from msvcl_core.analysis.analyser import Analyser
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.dicom.cad_marks import read_cad_report
from msvcl_core.exam.grouping import group_exams
from msvcl_core.exam.image import ImageInfo
from msvcl_core.home import active_model
from pacs_nodes import LOOPBACK, Orthanc, answers, free_port, needs_orthanc, push, serving, until

pytestmark = needs_orthanc


@pytest.fixture
def pacs(tmp_path):
    with Orthanc(tmp_path / "orthanc") as orthanc:
        yield orthanc.node


def fetch(pacs, inbox, patient):
    (study,) = search(Network(), pacs, Query(patient_id=patient)).studies
    entries = received_in(retrieve(Network(), pacs, study.uid, inbox))
    (exam,) = group_exams(entry for entry in entries if isinstance(entry, ImageInfo))
    reports = (entry.path for entry in entries if "CAD report" in getattr(entry, "reason", ""))
    return exam, [read_cad_report(file, study.uid) for file in reports]


def assert_same_marks(report, result):
    found = sorted((image.uid, *mass.box) for image in result.images for mass in image.masses if mass.shown)
    back = sorted((mark.image, *np.min(mark.outline, 0), *np.max(mark.outline, 0)) for mark in report.marks)
    assert found and back == [pytest.approx(each, abs=0.01) for each in found]


def test_search_retrieve_analyse_send_and_fetch_back(pacs, inbox, tmp_path):
    push(pacs, write_exam(tmp_path / "exam", ["LCC", "LMLO"], PatientID="P"))
    exam, _ = fetch(pacs, inbox, "P")
    result = Analyser.open(active_model(), "cpu").analyse(exam.images)
    Outbox().add(pacs.name, "", encode_results(Snapshot.of_model(exam, result)))
    Outbox().send_due(Network(nodes=(pacs,)))
    _, (report,) = fetch(pacs, inbox, "P")
    assert_same_marks(report, result)


def test_serve_finishes_after_a_kill_and_sends_only_where_it_is_told_to(pacs, inbox, store, tmp_path):
    us = Node(name="Us", ae_title="MSVCL", host=LOOPBACK, port=free_port())
    unit = Node(name="Unit", ae_title="UNIT", host=LOOPBACK, port=free_port(), may_send=True)
    nodes = (unit, pacs.model_copy(update={"gets_results": True}))
    Network(listen=Listen(port=us.port), nodes=nodes, quiet_seconds=3600).save(config_file())
    whole = write_exam(tmp_path / "whole", PatientID="WHOLE", PatientName="SECRET")
    half = write_exam(tmp_path / "half", ["LCC"], PatientID="HALF")
    push(pacs, whole)
    log = tmp_path / "serve.log"
    with serving(log):
        until(lambda: answers(us, "UNIT"))
        assert push(us, half + whole + whole[:1]) == [0] * 6
    with serving(log) as process:
        until(lambda: "Sent results to Archive" in log.read_text())
        process.terminate()
        assert process.wait(30) == 0 or os.name == "nt"
    exams = {
        exam.identity.patient_id: exam for exam in group_exams(store.received.images_in(received_folder()))
    }
    version = read_manifest(active_model()).version
    assert store.results.load(exams["HALF"], version) is None and len(inbox.waiting()) == 1  # more may come
    result = store.results.load(exams["WHOLE"], version)
    _, (report,) = fetch(pacs, inbox, "WHOLE")
    assert len(result.images) == 4 and Outbox().parcels() == []
    assert not any(word in log.read_text() for word in ("SECRET", "WHOLE", "Traceback"))
    assert_same_marks(report, result)
