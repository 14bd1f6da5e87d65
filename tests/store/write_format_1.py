"""Writes format_1.zip: a data folder of commit 4c81691, its exams, and what that commit says of them.

It is no test. Run it with that commit's core, app, resources and tests on PYTHONPATH.
"""

# ruff: noqa: E402

import hashlib
import json
import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path("/tmp/msvcl-format-1")
os.environ["MSVCL_HOME"] = str(ROOT / "home")

from msvcl_app.pacs.desk import Desk
from msvcl_app.reading.values import Category, Kind
from msvcl_app.site.finished import finished_readings
from msvcl_app.site.outcomes import ExamOutcome, Proof, save_outcomes

from msvcl_app.export.objects import encode_results
from msvcl_app.pacs.config import Network, Node, config_file
from msvcl_app.site import library
from msvcl_app.site.data_set import site_labels
from msvcl_app.site.drift import drift
from msvcl_app.station import signing
from msvcl_app.station.workstation import Workstation
from msvcl_core.exam.findings import DensityCategory
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import Side, View
from msvcl_resources import STARTER_MODEL
from reading_room import ELSEWHERE, MODEL, breast, result_of, write_exam

shutil.rmtree(ROOT, ignore_errors=True)
(model := ROOT / "model").mkdir(parents=True)
(model / "detector.safetensors").write_bytes(b"weights")
manifest = json.loads((STARTER_MODEL / "model.json").read_text()) | vars(MODEL)
manifest |= {"metrics": {}, "checksums": {"detector.safetensors": hashlib.sha256(b"weights").hexdigest()}}
(model / "model.json").write_text(json.dumps(manifest))
library.activate(library.add(model))
shutil.rmtree(model)
Network(nodes=(Node(name="Archive", ae_title="ARCHIVE", host="localhost"),)).save(config_file())
station = Workstation()
station.analysis.problem = "Its results are stored."
station.configure(reader="AB", linked=False, analyse_in_background=False)
exams, folders = ROOT / "exams", {}


def begin(folder, place=None):
    station.clear()
    station.open_paths([folder])
    while not (station.settled and station.session):
        time.sleep(0.01)
        station.mailbox.drain()
    if place:
        station.place(station.session.exam.images[0], *place)
    session = folders[folder.name] = station.session
    station.store.results.save(session.exam, result_of(session.exam))
    station.analysis.attach(session)
    session.save(replace(session.reading, seen=frozenset(session.images), marks_seen=True))
    return session


def decide(number, category=None):
    station.session.select(number)
    station.editor.set_category(category) if category else station.editor.reject()


def sign(assessment, **more):
    session = station.session
    signing.assess(session, assessment)
    signing.conclude(session, replace(session.reading.conclusion, density=DensityCategory.B, **more))
    signing.sign(session)


session = begin(write_exam(exams / "signed", patient="1", AccessionNumber="A1"))
decide(1, Category.C5)
station.editor.draw(session.exam.images[1], Box(84, 124, 116, 156), Kind.CALCIFICATIONS)
sign(Category.C5)
mass, specks = session.reading.confirmed
proofs = (*((mark, Proof.MALIGNANT) for mark in mass.marks), (specks.marks[0], Proof.BENIGN))
save_outcomes({session.exam.key: ExamOutcome(findings=proofs, breasts={Side.RIGHT: Proof.BENIGN})})
statement = (desk := Desk(station)).statement()
desk.outbox.add("Archive", statement.title, encode_results(statement))

session = begin(write_exam(exams / "amended", patient="2", AccessionNumber="A2"))
decide(1)
decide(2)
sign(Category.C1)
signing.start_addendum(session)
decide(1, Category.C4B)
signing.reword(session, "A mass on the left, à revoir.")
sign(Category.C4, addendum="Second look")

session = begin(write_exam(exams / "amending", patient="3"))
sign(Category.C2)
signing.start_addendum(session)
decide(2, Category.C3)

session = begin(write_exam(exams / "unfinished", patient="4"))
decide(1, Category.C4A)
session.select(2)
station.editor.resize(session.exam.images[3], Box(150, 100, 170, 120))
signing.reword(session, "Half a sentence")

session = begin(write_exam(exams / "one uid", ["RCC", "LCC"], patient="5", SOPInstanceUID="1.2.3"))
decide(1, Category.C5)
sign(Category.C5)

unplaced = write_exam(exams / "placed", ["LCC"], patient="6", ImageLaterality=None, ViewPosition=None)
session = begin(unplaced, (Side.LEFT, View.CC))
decide(1, Category.C3)
sign(Category.C3)

(table := exams / "table").mkdir()
Image.fromarray((breast("R") // 16).astype(np.uint8)).save(table / "a.png")
(table / "images.csv").write_text("path,patient,side,view,row_mm,col_mm\na.png,7,R,CC,0.5,0.5\n")
session = begin(table)
station.editor.draw(session.exam.images[0], ELSEWHERE, Kind.MASS)
sign(Category.C4)

write_exam(exams / "unread", patient="8")
begin(exams / "unread")

said = {
    "exams": {
        name: {"state": session.reading.state, "report": signing.report_text(session)}
        for name, session in folders.items()
    },
    "labels": sorted(
        [
            each.image.path.parent.name,
            each.image.label,
            each.annotated,
            [[*mass.box, mass.lesion, mass.category, mass.proof] for mass in each.masses],
        ]
        for each in site_labels()
    ),
    "drift": drift(finished_readings()),
}
station.close()
(ROOT / "said.json").write_text(json.dumps(said, indent=1))
shutil.make_archive(str(Path(__file__).with_name("format_1")), "zip", ROOT)
