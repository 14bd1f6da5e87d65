"""Small DICOM files, written with pydicom as a unit would write them."""
# ruff: noqa: E501

import shutil
import subprocess
from copy import deepcopy

import numpy as np
import pytest
from pydicom import FileMetaDataset, dcmread, dcmwrite, uid
from pydicom.encaps import encapsulate, get_frame

from msvcl_core.dicom.content import dataset
from msvcl_core.pixels import read_pixels
from msvcl_core.sources import read_header

needs_dcmtk = pytest.mark.skipif(not shutil.which("dcmcjpeg"), reason="needs DCMTK")
RAW = uid.DigitalMammographyXRayImageStorageForProcessing
_DCMTK_OPTIONS = {
    uid.JPEGLosslessSV1: "+e1",
    uid.JPEGLossless: "+el",
    uid.JPEGBaseline8Bit: "+eb",
    uid.JPEGExtended12Bit: "+ee",
}
STUDY = "1.2.3.4"
RAMP = (np.add.outer(np.arange(160) * 7, np.arange(128) * 23)).astype(np.uint16)  # no two corners alike


def code(value, scheme="SCT", meaning="-", **more):
    return dataset(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning, **more)


def table(entries, first=0, bits=16, name="TABLE"):
    item = dataset(LUTExplanation=name)
    item.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(entries) % 65536, first, bits])
    item.add_new("LUTData", "OW", np.asarray(entries, "<u2").tobytes())
    return item


def mammogram(values=RAMP, bits=12, **changes):
    """An RCC. A change of None removes the element."""
    made = dataset(
        SOPClassUID=uid.DigitalMammographyXRayImageStorageForPresentation,
        SOPInstanceUID=uid.generate_uid(),
        StudyInstanceUID=STUDY,
        SeriesInstanceUID=STUDY + ".1",
        PatientID="1",
        PatientName="TEST^One",
        StudyDate="20240301",
        Modality="MG",
        ImageType=["ORIGINAL", "PRIMARY"],
        ImageLaterality="R",
        ViewPosition="CC",
        PatientOrientation=["P", "L"],
        ImagerPixelSpacing=[0.5, 0.5],
        WindowCenter=2 ** (bits - 1),
        WindowWidth=2**bits,
    )
    made.file_meta = FileMetaDataset()
    return changed(made, values, bits, **changes)


def changed(original, values=None, bits=12, **changes):
    made = deepcopy(original)
    if values is not None:
        photometric = "RGB" if values.ndim == 3 and values.shape[-1] == 3 else "MONOCHROME2"
        made.set_pixel_data(np.ascontiguousarray(values), photometric, bits, generate_instance_uid=False)
    for key, value in changes.items():
        if value is not None:
            setattr(made, key, value)
        elif key in made:
            del made[key]
    return made


def save(made, file, syntax=uid.ExplicitVRLittleEndian):
    file.parent.mkdir(parents=True, exist_ok=True)
    made = deepcopy(made)
    if option := _DCMTK_OPTIONS.get(syntax):
        subprocess.run(["dcmcjpeg", option, save(made, file), file], check=True)
        return file
    if syntax.is_compressed:
        made.compress(syntax, generate_instance_uid=False)
    else:
        made.file_meta.TransferSyntaxUID = syntax
    if syntax == uid.ExplicitVRBigEndian:
        made.PixelData = np.frombuffer(made.PixelData, "<u2").astype(">u2").tobytes()
    dcmwrite(file, made, enforce_file_format=True)
    return file


def recoded(file, change):
    """Rewrites a compressed file's codestream."""
    made = dcmread(file)
    made.PixelData = encapsulate([change(get_frame(made.PixelData, 0))])
    made.save_as(file)
    return file


def picture_of(file):
    """The default picture at full size, hung."""
    image = read_header(file)
    grey, turn = read_pixels(image).shrunk(image.columns, image.rows), image.orientation
    grey = grey.T if turn.transpose else grey
    return grey[:: -1 if turn.flip_y else 1, :: -1 if turn.flip_x else 1]


def _inverse(made, values, **more):
    return changed(made, 4095 - values, PhotometricInterpretation="MONOCHROME1", **more)


def _turned(made, values, transpose, flip_x, flip_y):
    opposite = str.maketrans("APLRHF", "PARLFH")
    across, down = made.PatientOrientation
    axes = [across.translate(opposite) if flip_x else across, down.translate(opposite) if flip_y else down]
    values = values[:: -1 if flip_y else 1, :: -1 if flip_x else 1]
    return changed(
        made, values.T if transpose else values, PatientOrientation=axes[:: -1 if transpose else 1]
    )


def _sigmoid(made, values):
    stored = 32768 - 10000 / 4 * np.log(1 / np.clip(values / 4095, 1e-4, 1 - 1e-4) - 1)
    window = {"WindowCenter": 32768, "WindowWidth": 10000, "VOILUTFunction": "SIGMOID"}
    return changed(made, np.rint(stored).astype("u2"), 16, **window)


def _gamma_table(made, values):
    entries = np.rint((np.arange(60000) / 59999) ** 2 * 65535)
    stored = np.rint(np.sqrt(values / 4095) * 59999 + 100).astype("u2")
    return changed(made, stored, 16, VOILUTSequence=[table(entries, first=100)])


def _spare_bits(made, values, shift):
    noisy = values << shift | (5 if shift else 0x5000)
    return changed(made, noisy.astype("u2"), 16, BitsStored=12, HighBit=11 + shift)


# Other ways to store one 12-bit picture with a full window: each takes the data set and its values.
FORMS = {
    "monochrome1": _inverse,
    "monochrome1 and inverse": lambda m, v: _inverse(m, v, PresentationLUTShape="INVERSE"),
    "8 bits": lambda m, v: changed(m, np.rint(v / 4095 * 255).astype("u1"), 8, WindowCenter=128, WindowWidth=256),
    "10 bits": lambda m, v: changed(m, np.rint(v / 4095 * 1023).astype("u2"), 10, WindowCenter=512, WindowWidth=1024),
    "16 bits": lambda m, v: changed(m, v * 16, 16, WindowCenter=32760.5, WindowWidth=65521),
    "signed": lambda m, v: changed(m, v.astype("i2") - 2048, WindowCenter=0),
    "signed in 16 bits": lambda m, v: changed(m, v.astype("i2") - 3000, 16, RescaleSlope=1, RescaleIntercept=3000),
    "rescaled": lambda m, v: changed(m, 4095 - v, RescaleSlope=-2, RescaleIntercept=8190, WindowCenter=4095.5, WindowWidth=8191),
    "modality table": lambda m, v: changed(m, 4095 - v, ModalityLUTSequence=[changed(table(np.arange(65520, -1, -16)), ModalityLUTType="US")], WindowCenter=32760.5, WindowWidth=65521),
    "exact window": lambda m, v: changed(m, v, WindowCenter=2047.5, WindowWidth=4095, VOILUTFunction="LINEAR_EXACT"),
    "sigmoid": _sigmoid,
    "table": _gamma_table,
    "signed table": lambda m, v: changed(m, v.astype("i2") - 2048, VOILUTSequence=[table(np.arange(4096), -2048, 12)]),
    "12-bit table called 16": lambda m, v: changed(m, VOILUTSequence=[table(np.arange(4096))]),
    "no window": lambda m, v: changed(m, WindowCenter=None, WindowWidth=None),
    "empty fields": lambda m, v: changed(
        m, RescaleSlope="", RescaleIntercept="", VOILUTFunction="", ModalityLUTSequence=[],
        VOILUTSequence=[dataset(LUTExplanation=""), table([7] * 10)], PixelSpacing="",
        EstimatedRadiographicMagnificationFactor="",
    ),
    "white padding": lambda m, v: _padded(changed(m, np.where(v == 0, 8000, v).astype("u2"), 13), 8000),
    "overlay in the spare bits": lambda m, v: _spare_bits(m, v, 0),
    "high bit 15": lambda m, v: _spare_bits(m, v, 4),
    "grey as RGB": lambda m, v: changed(m, np.dstack([np.rint(v / 4095 * 255).astype("u1")] * 3), 8, WindowCenter=None, WindowWidth=None),
    **{
        f"turned {t}{x}{y}": lambda m, v, turn=(t, x, y): _turned(m, v, *turn)
        for t in (0, 1) for x in (0, 1) for y in (0, 1) if t or x or y
    },
}  # fmt: skip


def _padded(made, value):
    made.add_new("PixelPaddingValue", "US", value)
    return made


def _item(name, children=(), **more):
    return dataset(ConceptNameCodeSequence=[code(name, "DCM")], ContentSequence=list(children), **more)


def _intent(value):
    return _item("111056", ConceptCodeSequence=[code(value, "DCM")])


def foreign_finding(data, kind="POINT", intent="111150", position=(1, 1, 1)):
    """With the SRT code of older CAD systems."""
    target = dataset(ReferencedContentItemIdentifier=list(position))
    shape = _item("111010" if kind == "POINT" else "111041", [target], GraphicType=kind, GraphicData=data)
    return _item("111059", [_intent(intent), shape], ConceptCodeSequence=[code("F-01796", "SRT")])


def foreign_report(image_uid, findings, intent="111150", study=STUDY):
    library = _item("111028", [dataset(ReferencedSOPSequence=[dataset(ReferencedSOPInstanceUID=image_uid)])])
    report = _item("111036", [library, _item("111017", [_item("111034", [_intent(intent), *findings])])])
    report.update(
        dataset(
            SOPClassUID=uid.MammographyCADSRStorage,
            SOPInstanceUID=uid.generate_uid(),
            StudyInstanceUID=study,
            Manufacturer="Other CAD",
        )
    )
    report.file_meta = FileMetaDataset()
    return report
