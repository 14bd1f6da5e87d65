"""200 exams from four senders at once, with `msvcl serve` killed twice on the way.

A sender repeats only what was not acknowledged, so an acknowledged image that was lost stays lost.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from _dicom import phantom_views, workspace, write_exams
from pydicom import dcmread
from pynetdicom import AE, AllStoragePresentationContexts, evt
from pynetdicom.events import Event

from msvcl_app.pacs.config import Listen, Network, Node, config_file
from msvcl_app.store.received import received_folder
from msvcl_app.store.store import Store
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.dicom.classes import CAD_REPORT, MAMMOGRAM
from msvcl_core.exam.grouping import group_exams
from msvcl_core.home import active_model

EXAMS, SENDERS = 200, 4
HOST, LIMIT_S = "127.0.0.1", 3600

acknowledged: dict[str, Path] = {}
reports: dict[str, set[str]] = {}  # by study, those that cover all four images
start = time.monotonic()


def wait_for(condition: Callable[[], object]) -> None:
    while not condition():
        assert time.monotonic() < start + LIMIT_S, "took too long"
        time.sleep(0.2)


def send(title: str, port: int, exams: list[list[Path]]) -> None:
    entity = AE(title)
    entity.add_requested_context(MAMMOGRAM)

    def deliver(files: list[Path]) -> bool:
        association = entity.associate(HOST, port, ae_title="MSVCL")
        while files and association.is_established:
            image = dcmread(files[0])
            try:
                if association.send_c_store(image).get("Status") != 0:
                    break
            except RuntimeError:  # the association ended just now
                break
            acknowledged[image.SOPInstanceUID] = files.pop(0)
        association.release()
        return not files

    for exam in exams:
        wait_for(lambda left=list(exam): deliver(left))


def take_result(event: Event) -> int:
    if event.request.AffectedSOPClassUID == CAD_REPORT:
        report = event.dataset
        if len(report.ContentSequence[1].ContentSequence) == 4:
            reports.setdefault(report.StudyInstanceUID, set()).add(report.SOPInstanceUID)
    return 0


def serve_until(condition: Callable[[], object]) -> None:
    with subprocess.Popen(
        [sys.executable, "-m", "msvcl_app.cli", "serve"], stderr=subprocess.DEVNULL
    ) as serve:
        try:
            wait_for(lambda: condition() or serve.poll() is not None)
            assert serve.poll() is None, "serve ended by itself"
        finally:
            serve.kill()
    print(f"killed at {time.monotonic() - start:.0f} s: {len(acknowledged)} images in, {len(reports)} out")


with workspace() as work, closing(Store()) as store:
    exams = write_exams(phantom_views(work, spacing_mm=0.6), work / "exams", EXAMS)
    archive = AE("ARCHIVE")
    archive.supported_contexts, archive.maximum_pdu_size = AllStoragePresentationContexts, 1 << 17
    probe, sink = (
        archive.start_server((HOST, 0), block=False, evt_handlers=[(evt.EVT_C_STORE, take_result)])
        for _ in "ab"
    )
    port = probe.server_address[1]
    probe.shutdown()
    units = [Node(name=f"UNIT{n}", ae_title=f"UNIT{n}", host=HOST, may_send=True) for n in range(SENDERS)]
    results = Node(
        name="Archive", ae_title="ARCHIVE", host=HOST, port=sink.server_address[1], gets_results=True
    )
    Network(listen=Listen(port=port), nodes=(*units, results)).save(config_file())
    with ThreadPoolExecutor(SENDERS) as threads:
        for n, unit in enumerate(units):
            threads.submit(send, unit.ae_title, port, exams[n::SENDERS])
        serve_until(lambda: len(acknowledged) > 4 * EXAMS / 3)  # while images arrive
        serve_until(lambda: len(reports) > EXAMS / 4)  # while it analyses and sends
        serve_until(lambda: len(reports) == EXAMS)
    archive.shutdown()
    kept = {image.uid: image for image in store.received.images_in(received_folder())}
    lost = sum(
        uid not in kept or dcmread(kept[uid].path).PixelData != dcmread(file).PixelData
        for uid, file in acknowledged.items()
    )
    version = read_manifest(active_model()).version
    stored = sum(store.results.load(exam, version) is not None for exam in group_exams(kept.values()))

twice = sum(len(uids) > 1 for uids in reports.values())
print(f"{len(acknowledged)} images acknowledged, {lost} lost")
print(f"{stored} of {EXAMS} exams have a stored result, {len(reports)} were reported, {twice} under two UIDs")
sys.exit(int(lost > 0 or twice > 0 or stored < EXAMS))
