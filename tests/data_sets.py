"""Tiny data sets on disk, for tests of reading and checking."""

import zlib

import numpy as np
from PIL import Image
from pydicom import Dataset
from pydicom.uid import DigitalMammographyXRayImageStorageForPresentation, generate_uid

ROWS, COLUMNS = 400, 320

IMAGES = """\
path,patient,side,view,domain,row_mm,col_mm,density,annotated,split
images/a_cc.png,a,L,CC,ge,0.3005,0.189,C,yes,train
images/a_mlo.png,a,L,MLO,ge,0.3,0.166,C,yes,train
images/b_cc.png,b,R,CC,hologic,0.25,0.25,A,no,val
images/c_mlo.png,c,,MLO,ge,0.2,0.2,,yes,test
"""
MASSES = """\
path,lesion,x0,y0,x1,y1,birads,pathology
images/a_cc.png,1,20.5,40,75.4,83,4A,malignant
images/a_mlo.png,1,30,96.25,66,138.5,4,malignant
images/a_mlo.png,2,100,10,130,50,2,benign
"""


def noise(name):
    return np.random.default_rng(zlib.crc32(name.encode())).integers(0, 256, (ROWS, COLUMNS), dtype=np.uint8)


def write_png(path, pixels=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(noise(path.name) if pixels is None else pixels).save(path)
    return path


def write_set(folder, images=IMAGES, masses=MASSES):
    for name in ("a_cc", "a_mlo", "b_cc", "c_mlo"):
        write_png(folder / "images" / f"{name}.png")
    return write_tables(folder, images, masses)


def write_tables(folder, images, masses):
    for name, text in (("images.csv", images), ("masses.csv", masses)):
        if text is not None:
            (folder / name).write_bytes(text.encode())
    return folder


def write_dicom(path, patient, side="L", view="CC", pixels=None, **tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Dataset()
    image.SOPClassUID = DigitalMammographyXRayImageStorageForPresentation
    image.StudyInstanceUID = generate_uid(entropy_srcs=[patient])
    image.Modality, image.Manufacturer, image.PatientID = "MG", "SIEMENS", patient
    image.ImageLaterality, image.ViewPosition, image.ImagerPixelSpacing = side, view, [0.5, 0.5]
    image.set_pixel_data(noise(path.name) if pixels is None else pixels, "MONOCHROME2", 8)
    image.update(tags)
    image.save_as(path, enforce_file_format=True)
    return path
