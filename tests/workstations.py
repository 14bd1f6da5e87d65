"""Drives the workstation without its window, on exams whose results are stored beforehand."""

import json
import time
from dataclasses import asdict, replace

import numpy as np
from pydicom import dcmread

from dicom_files import changed, save
from msvcl_app.export.objects import encode_results
from msvcl_app.reading.lesion import Category
from msvcl_app.reading.report import full_text
from msvcl_app.site.data_set import site_labels
from msvcl_app.station import signing
from msvcl_app.station.workstation import Workstation
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.exam.findings import DensityCategory
from msvcl_resources import STARTER_MODEL
from reading_room import MASSES, MODEL, VIEWS, breast, result_of, view


def write_views(folder, names=VIEWS, **fields):
    """No two views have the same pixels, anywhere in the breast."""
    for name in names:
        values = breast(name[0])
        values[values > 0] += np.uint16(VIEWS.index(name))
        save(view(name, values=values, **fields), folder / f"{name}.dcm")
    return folder


def correct(file, values=None, **fields):
    """Under the same UID."""
    save(changed(dcmread(file), values, **fields), file)


class Headless:
    def __init__(self, folder):
        self._folder, self.station = folder, None
        self.restart()

    @property
    def session(self):
        return self.station.session

    @property
    def row(self):
        return self.station.worklist.by_key[self.station.open_key]

    def restart(self, model=MODEL):
        self.close()
        self.model = model
        self._folder.mkdir(exist_ok=True)
        manifest = read_manifest(STARTER_MODEL).model_dump(mode="json", exclude={"metrics"}) | asdict(model)
        (self._folder / "model.json").write_text(json.dumps(manifest))
        self.station = Workstation(self._folder)
        self.station.model.problem = "It has no weights."
        self.station.settings.reader = "AB"
        return self

    def close(self):
        if self.station:
            self.station.close()

    def open(self, *paths, masses=MASSES, look=True, unsearched=None):
        """The model finds `masses`, unless that is None."""
        station = self.station
        station.clear()
        station.open_paths(list(paths))
        self.wait(lambda: station.settled)
        if self.session and masses is not None:
            result = result_of(self.session.exam, masses, self.model, unsearched)
            station.store.results.save(self.session.exam, result)
            station.analysis.attach(self.session)
        if self.session and look:
            self.session.note_seen()
        return self

    def wait(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.002)
            self.station.mailbox.drain()

    def select(self, number):
        (lesion,) = (each for each in self.session.lesions if each.number == number)
        self.session.select(lesion)
        return self.station.editor

    def image(self, label):
        (found,) = (image for image in self.session.exam.images if image.label == label)
        return found

    def sign(self, assessment, **conclusion):
        session = self.session
        signing.assess(session, Category(assessment))
        signing.conclude(session, replace(session.draft.conclusion, density=DensityCategory.B, **conclusion))
        signing.sign(session, signing.on_screen(session))
        return session.reading.signed[-1]

    def stored(self):
        """The first signed exam's signatures, as the store has them."""
        return next(self.station.store.readings.all_signed(while_amended=True))[0]

    def report(self):
        return full_text(self.stored())

    def dicom(self):
        signed = self.stored()[-1]
        return encode_results(signed, self.station.store.readings.attachments(signed))


def labels():
    return {each.image.label: (each.annotated, each.masses) for each in site_labels()}
