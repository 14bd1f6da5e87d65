"""Being called."""

import logging
import os
import shutil
import socket
import subprocess
import sys

import pytest
from pydicom import dcmread, uid
from pynetdicom import AE, evt

from dicom_files import changed, mammogram, save
from exported import snapshot_for, write_exam
from msvcl_app.export.objects import encode_results
from msvcl_app.pacs.calling import echo
from msvcl_app.pacs.config import Certificates, Listen, Network, Node, config_file, load_network
from msvcl_app.pacs.listener import listening
from msvcl_app.pacs.outbox import Outbox
from msvcl_app.pacs.transport import tls_context
from msvcl_app.serving import Service
from msvcl_app.store.received import received_folder
from msvcl_core.analysis.analyser import Analyser
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import group_exams
from msvcl_core.pixels import read_pixels
from msvcl_resources import STARTER_MODEL
from pacs_nodes import LOOPBACK, answers, breaking_link, free_port, push
from reading_room import view

UNIT = Node(name="Unit", ae_title="UNIT", host="localhost", may_send=True)


@pytest.fixture
def us(inbox):
    port = free_port()
    archive = Node(name="Archive", ae_title="ARCHIVE", host=LOOPBACK)
    with listening(Network(listen=Listen(port=port), nodes=(UNIT, archive)), inbox):
        yield Node(name="Us", ae_title="MSVCL", host=LOOPBACK, port=port)


def kept(home):
    return list(home.rglob("*.dcm"))


def test_nothing_listens_until_it_is_set_up(inbox):
    for network in (load_network(), Network(listen=Listen()), Network(nodes=(UNIT,))):
        with pytest.raises(UserError, match="not set up"), listening(network, inbox):
            pass


def test_only_configured_callers_are_accepted(us, home, tmp_path):
    files = [save(mammogram(), tmp_path / "a.dcm")]
    assert push(us, files, calling="STRANGER") is None
    assert push(us, files, calling="ARCHIVE") is None  # known, but it may not send
    assert push(us.model_copy(update={"ae_title": "OTHER"}), files) is None
    if sys.platform == "linux":  # where all of 127/8 is loopback
        assert push(us, files, source="127.0.0.2") is None
    assert kept(home) == [] and answers(us, "UNIT")


def test_an_image_sent_twice_shows_once(us, store, tmp_path):
    made = mammogram()
    files = [save(made, tmp_path / "a.dcm")] * 2 + [save(made, tmp_path / "b.dcm", uid.JPEGLSLossless)]
    assert push(us, files) == [0, 0, 0]
    (exam,) = group_exams(store.received.images_in(received_folder()))
    assert len(exam.images) == 1


def test_the_last_copy_that_was_sent_counts_even_if_it_takes_a_correction_back(us, store, tmp_path):
    made = mammogram(PatientName="FIRST^And much the longer")
    first, second = save(made, tmp_path / "a.dcm"), save(changed(made, PatientName="B^C"), tmp_path / "b.dcm")
    for file in (first, second, second, first):
        assert push(us, [file]) == [0]
        (exam,) = group_exams(store.received.images_in(received_folder()))
        assert exam.identity.name == dcmread(file).PatientName


def test_serve_sends_results_again_for_a_corrected_image(us, inbox, store, home, tmp_path):
    archive = Node(name="Archive", ae_title="ARCHIVE", host=LOOPBACK, port=free_port(), gets_results=True)
    network = Network(nodes=(archive,), quiet_seconds=1)
    service = Service(network, Analyser.open(STARTER_MODEL, "cpu"), store, Outbox())
    wrong = view("LCC", PatientName="MISTYPED^At great length")
    for made in (wrong, changed(wrong, PatientName="TEST^One")):
        assert push(us, [save(made, tmp_path / "a.dcm")]) == [0]
        (study,) = inbox.waiting()
        os.utime(study.tickets[0], (0, 0))
        service.consider(study)
    queued = map(dcmread, (home / "outbox").rglob("*.dcm"))
    reports = {str(each.PatientName): each for each in queued if each.Modality == "SR"}
    assert "PredecessorDocumentsSequence" in reports["TEST^One"]


def test_the_senders_first_syntax_is_taken(us):
    entity, offered = AE("UNIT"), [uid.MPEG2MPML, uid.JPEGLosslessSV1, uid.ExplicitVRLittleEndian]
    entity.add_requested_context(mammogram().SOPClassUID, offered)
    association = entity.associate(us.host, us.port, ae_title=us.ae_title)
    assert association.accepted_contexts[0].transfer_syntax == [uid.JPEGLosslessSV1]
    association.release()


@pytest.mark.filterwarnings("ignore:::pydicom")
def test_no_value_becomes_a_path_or_a_log_line(us, home, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    made = mammogram(
        StudyInstanceUID="../../up", SOPInstanceUID="../x", PatientID="../..", PatientName="SECRET"
    )
    assert push(us, [save(made, tmp_path / "a.dcm")]) == [0]
    (file,) = kept(home)
    assert file.parents[1] == home / "received" and (file.stem + file.parent.name).isalnum()
    assert dcmread(file).PixelData == made.PixelData and "SECRET" not in caplog.text


def test_what_cannot_be_written_is_not_acknowledged(us, home, tmp_path):
    (home / "received").write_text("in the way")
    assert push(us, [save(mammogram(), tmp_path / "a.dcm")]) == [0xA700]


@pytest.mark.parametrize("pixels", [None, bytes(100)], ids=["absent", "short"])
def test_an_unreadable_view_is_refused_logged_and_listed_until_it_comes_whole(
    us, store, tmp_path, caplog, pixels
):
    def listed():
        (exam,) = group_exams(store.received.images_in(received_folder()))
        (image,) = exam.images
        return image

    made = mammogram()
    assert push(us, [save(changed(made, PixelData=pixels), tmp_path / "a.dcm")]) == [0xC000]
    assert "Refused a file" in caplog.text and listed().label == "RCC"
    assert push(us, [save(made, tmp_path / "b.dcm")]) == [0]
    assert read_pixels(listed()).values.any()


def test_an_unreadable_file_of_no_study_is_refused_and_not_kept(us, home, tmp_path):
    assert push(us, [save(mammogram(PixelData=None, StudyInstanceUID=None), tmp_path / "a.dcm")]) == [0xC000]
    assert kept(home) == []


def test_half_an_image_is_not_kept(us, home, tmp_path):
    with breaking_link(us, 20_000) as node:
        assert push(node, [save(mammogram(), tmp_path / "a.dcm")]) == [None]
    assert kept(home) == [] and answers(us, "UNIT")


def test_what_a_node_refuses_stays_queued_and_the_rest_goes(tmp_path):
    taken, entity, port = [], AE("OLD"), free_port()
    entity.add_supported_context(uid.SecondaryCaptureImageStorage)
    handlers = [(evt.EVT_C_STORE, lambda event: taken.append(event.dataset.Modality) or 0)]
    entity.start_server((LOOPBACK, port), block=False, evt_handlers=handlers)
    write_exam(tmp_path / "exam")
    Outbox().add("Old", "An exam", encode_results(snapshot_for(tmp_path / "exam")))
    Outbox().send_due(Network(nodes=(Node(name="Old", ae_title="OLD", host=LOOPBACK, port=port),)))
    entity.shutdown()
    (parcel,) = Outbox().parcels()
    assert taken == ["OT"] and "refused" in parcel.error and "Mammography CAD SR" in parcel.error


def certificate(folder, name):
    own, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
    request += f" -addext subjectAltName=IP:{LOOPBACK}"
    subprocess.run(
        ["openssl", *request.split(), "-out", own, "-keyout", key], check=True, capture_output=True
    )
    return Certificates(own=own, key=key, authority=own)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_checks_both_sides(inbox, tmp_path):
    site, stranger = certificate(tmp_path, "site"), certificate(tmp_path, "stranger")
    us = Node(name="Us", ae_title="MSVCL", host=LOOPBACK, port=free_port(), tls=True)
    network = Network(listen=Listen(port=us.port, tls=True), nodes=(UNIT,), certificates=site)
    with (
        listening(network, inbox),
        socket.create_connection((us.host, us.port)),
    ):  # a caller that says nothing
        echo(Network(ae_title="UNIT", certificates=site), us)
        tls = (tls_context(site, listening=False), LOOPBACK)
        assert push(us, [save(mammogram(), tmp_path / "a.dcm")], tls_args=tls) == [0]
        assert not answers(us.model_copy(update={"tls": False}), "UNIT")
        for certificates in (
            Certificates(authority=site.own),
            stranger.model_copy(update={"authority": site.own}),
            site.model_copy(update={"authority": stranger.own}),
        ):
            with pytest.raises(UserError):
                echo(Network(ae_title="UNIT", certificates=certificates), us)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 2, "new": 1}', "Update MSVCL"),
        ('{"ae_title": "MUCH_TOO_LONG_FOR_A_TITLE"}', "ae_title: An AE title has 1 to 16"),
        ('{"listen": {"tls": true}}', "needs this workstation's certificate"),
        ('{"lisen": {}}', "lisen"),
        ("{", "Invalid JSON"),
    ],
)
def test_a_wrong_set_up_is_explained(home, text, message):
    home.mkdir()
    config_file().write_text(text, encoding="utf-8-sig")
    with pytest.raises(UserError, match=message):
        load_network()
