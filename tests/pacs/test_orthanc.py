"""Calling a real PACS."""

from datetime import date

import pytest
from pydicom import dcmread, uid

from exported import snapshot_for, write_exam
from msvcl_app.export.objects import encode_results
from msvcl_app.pacs.calling import echo
from msvcl_app.pacs.config import Listen, Network, Retrieval
from msvcl_app.pacs.inbox import received_in, study_folder
from msvcl_app.pacs.outbox import Outbox
from msvcl_app.pacs.retrieve import retrieve
from msvcl_app.pacs.search import Query, priors_on, search
from msvcl_app.store.received import received_folder
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import group_exams
from msvcl_core.pixels import read_pixels
from pacs_nodes import Orthanc, breaking_link, free_port, needs_orthanc


def years(archive, **query):
    found = search(Network(), archive.node, Query(**query))
    return [(study.identity.patient_id, study.day.year) for study in found.studies]


def newest(archive):
    return search(Network(), archive.node, Query(patient_id="A1")).studies[0]


def by_move(archive):
    node = archive.node.model_copy(update={"retrieval": Retrieval.MOVE, "may_send": True})
    return Network(listen=Listen(port=archive.callback_port), nodes=(node,)), node


def test_search_by_name_id_and_dates(archive):
    visits = [("A1", 2025), ("A1", 2023), ("A1", 2021)]
    assert (
        years(archive, name="mül")
        == years(archive, name="Müller, Z")
        == years(archive, patient_id="A1")
        == visits
    )
    assert years(archive, since=date(2024, 1, 1), until=date(2024, 3, 1)) == [("A2", 2024)]
    assert newest(archive).identity.display_name == "Müller, Zoë"


def test_typed_text_stays_text(archive):
    assert years(archive, patient_id="A*") == [("A*", 2024)]
    with pytest.raises(UserError, match="backslash"):
        years(archive, patient_id="A1\\A2")


def test_a_long_list_says_that_it_is_cut_short(archive, monkeypatch):
    monkeypatch.setattr("msvcl_app.pacs.search.MOST_MATCHES", 2)
    found = search(Network(), archive.node, Query())
    assert len(found.studies) == 2 and not found.complete


def test_priors_are_the_same_persons_earlier_studies(archive):
    assert [study.day.year for study in priors_on(Network(), archive.node, newest(archive))] == [2023, 2021]


@pytest.mark.parametrize("how", Retrieval)
def test_a_study_arrives_as_it_was_stored_and_once_however_often_it_is_fetched(archive, inbox, store, how):
    network, node = by_move(archive) if how is Retrieval.MOVE else (Network(), archive.node)
    steps = []
    for _ in range(2):
        folder = retrieve(network, node, newest(archive).uid, inbox, lambda *step: steps.append(step))
    (exam,) = group_exams(received_in(folder))
    assert steps[-1] == (4, 4) and len(store.received.images_in(received_folder())) == 4 and not exam.copies
    for image in exam.images:
        assert dcmread(image.path).file_meta.TransferSyntaxUID == uid.JPEGLSLossless
        assert (
            read_pixels(image).values == dcmread(archive.originals / "now" / f"{image.label}.dcm").pixel_array
        ).all()
    assert inbox.waiting() == []  # so `serve` sends no results for what a reader fetched


def test_a_pacs_that_does_not_know_us_or_the_study_says_so(archive, inbox):
    with pytest.raises(UserError, match="Archive"):
        search(Network(ae_title="STRANGER"), archive.node, Query())
    with pytest.raises(UserError, match="refused the call"):
        echo(Network(), archive.node.model_copy(update={"ae_title": "WRONG"}))
    with pytest.raises(UserError, match="Archive"):
        retrieve(Network(), archive.node, "1.2.3", inbox)


def test_a_retrieval_that_drops_is_reported_and_can_be_repeated(archive, inbox):
    study = newest(archive).uid
    size = sum(file.stat().st_size for file in (archive.originals / "now").iterdir())
    with (
        breaking_link(archive.node, size * 2 // 3) as node,
        pytest.raises(UserError, match="dropped the connection"),
    ):
        retrieve(Network(), node, study, inbox)
    partial = received_in(study_folder(study))
    assert 0 < len(partial) < 4 and all(read_pixels(image).values.any() for image in partial)
    assert len(received_in(retrieve(Network(), archive.node, study, inbox))) == 4


@needs_orthanc
def test_results_wait_through_an_outage_a_drop_and_a_restart(tmp_path, inbox):
    orthanc = Orthanc(tmp_path / "orthanc")
    write_exam(tmp_path / "exam")
    snapshot = snapshot_for(tmp_path / "exam")
    Outbox().add("Archive", "A patient", encode_results(snapshot))

    def try_after_restart(node):
        Outbox().retry_now()
        Outbox().send_due(Network(nodes=(node,)))
        return [parcel.error for parcel in Outbox().parcels()]

    assert "does not answer" in try_after_restart(orthanc.node)[0]
    assert Outbox().send_due(Network(nodes=(orthanc.node,))) == []  # it waits before it tries again
    with orthanc:
        with breaking_link(orthanc.node, 500_000) as node:
            assert "dropped the connection" in try_after_restart(node)[0]
        assert try_after_restart(orthanc.node) == []
        assert len(received_in(retrieve(Network(), orthanc.node, snapshot.images[0].study, inbox))) == 3


def test_a_pacs_that_is_down_is_named(archive):
    with pytest.raises(UserError, match=r"Archive \(127.0.0.1:\d+\) does not answer"):
        echo(Network(), archive.node.model_copy(update={"port": free_port()}))
