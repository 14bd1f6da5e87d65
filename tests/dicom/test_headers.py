"""Side, view, spacing, identity and suitability."""

from datetime import date, datetime

import numpy as np
import pytest
from pydicom import uid
from pydicom.sr._snomed_dict import mapping
from pydicom.sr.codedict import codes

from dicom_files import RAMP, RAW, code, mammogram, save
from msvcl_core.dicom.position import MODIFIER_CODES, VIEW_CODES
from msvcl_core.errors import UnreadableImage, UnsuitableImage
from msvcl_core.exam.image import Orientation, Side, SpacingBasis, View
from msvcl_core.sources import read_header


@pytest.fixture
def header(tmp_path):
    return lambda *values, **changes: read_header(save(mammogram(*values, **changes), tmp_path / "a.dcm"))


def modified(modifier):
    return {"ViewCodeSequence": [code("399162004", ViewModifierCodeSequence=[code(modifier)])]}


@pytest.mark.parametrize(
    ("value", "scheme", "label"),
    [
        ("399162004", "SCT", "RCC"),
        ("R-10242", "SRT", "RCC"),
        ("R-10226", "SNM3", "RMLO"),
        ("399368009", "SCT", "RMLO"),
        ("R-10224", "SNM3", "RML"),
    ],
)
def test_view_codes_of_every_scheme_are_read(header, value, scheme, label):
    image = header(ViewPosition=None, ViewCodeSequence=[code(value, scheme)])
    assert image.label == label and (image.view is View.OTHER) == (label == "RML")


def test_the_code_tables_agree_with_the_standard():
    for ours, group in ((VIEW_CODES, codes.CID4014), (MODIFIER_CODES, codes.CID4015)):
        assert {each.value for each in group.concepts.values()} <= {sct for sct, *_ in ours.values()}
        assert all(mapping["SCT"].get(sct, srt) == srt for sct, srt, *_ in ours.values())


@pytest.mark.parametrize(
    ("field", "text", "label"),
    [
        ("SeriesDescription", "L MLO", "LMLO"),
        ("SeriesDescription", "MAMMOGRAM_LCC", "LCC"),
        ("SeriesDescription", "Right cranio-caudal", "RCC"),
        ("SeriesDescription", "left mediolateral oblique", "LMLO"),
        ("SeriesDescription", "left medio-lateral", "LML"),
        ("SeriesDescription", "LMLOID", "LMLO implant displaced"),
        ("SeriesDescription", "RMCC", "RCC magnified"),
        ("SeriesDescription", "LLM", "LLM"),
        ("SeriesDescription", "LML", "LML"),
        ("SeriesDescription", "L CC spot", "LCC spot"),
        ("AcquisitionDeviceProcessingDescription", "R MAMMOGRAPHY,CC", "RCC"),
        ("ProtocolName", "RT-MLO", "RMLO"),
        ("ViewPosition", "LMLO", "LMLO"),
        ("SeriesDescription", "ACCESSORY BILATERAL", "? ?"),
        ("SeriesDescription", "R and L, CC and MLO", "? ?"),
    ],
)
def test_side_and_view_are_found_in_a_description(header, field, text, label):
    assert header(**{"ImageLaterality": None, "ViewPosition": None, field: text}).label == label


def test_a_description_never_overrules_the_proper_fields(header):
    assert header(SeriesDescription="L MLO").label == "RCC"
    assert header(ImageLaterality="", Laterality="L").side is Side.LEFT


def test_conflicts_leave_side_or_view_to_the_reader(header):
    sides, views = header(Laterality="L"), header(ViewCodeSequence=[code("399368009")])
    assert (sides.side, sides.conflict) == (None, "The file says both L and R.")
    assert (views.view, views.conflict) == (None, "The file says both CC and MLO.")
    placed = sides.placed(Side.LEFT, View.CC)
    assert placed.conflict is None and placed.orientation == Orientation(flip_x=True, flip_y=True)


@pytest.mark.parametrize(
    ("side", "view", "axes"),
    [
        ("R", "CC", "P\\L"),
        ("L", "CC", "A\\R"),
        ("R", "MLO", "P\\FL"),
        ("L", "MLO", "A\\F"),
        ("L", "MLO", "A\\RF"),
    ],
)
def test_the_standard_hanging_needs_no_turn(header, side, view, axes):
    assert (
        header(ImageLaterality=side, ViewPosition=view, PatientOrientation=axes).orientation == Orientation()
    )


@pytest.mark.parametrize("axes", [None, "", "A", "A\\P", "L\\F", "X\\Y"])
def test_a_senseless_orientation_is_unknown(header, axes):
    assert header(PatientOrientation=axes).orientation is None


@pytest.mark.parametrize(
    ("changes", "length_mm", "basis"),
    [
        ({}, 18, SpacingBasis.DETECTOR),
        ({"EstimatedRadiographicMagnificationFactor": 1.8}, 10, SpacingBasis.MAGNIFICATION),
        (
            {"EstimatedRadiographicMagnificationFactor": 1.8, "PixelSpacing": [0.1, 0.1]},
            10,
            SpacingBasis.MAGNIFICATION,
        ),
        (
            {
                "EstimatedRadiographicMagnificationFactor": 1.8,
                "PixelSpacing": [0.05, 0.05],
                "PixelSpacingCalibrationType": "GEOMETRY",
            },
            9,
            SpacingBasis.CALIBRATED,
        ),
        ({"PixelSpacing": [0.2, 0.2]}, 36, SpacingBasis.STATED),
        (
            {"ImagerPixelSpacing": [0, 0], "NominalScannedPixelSpacing": [0.05, 0.05]},
            9,
            SpacingBasis.DETECTOR,
        ),
    ],
)
def test_180_pixels_have_the_right_length(header, changes, length_mm, basis):
    spacing = header(**{"ImagerPixelSpacing": [0.1, 0.1]} | changes).spacing
    assert (180 * spacing.col_mm, spacing.basis) == (pytest.approx(length_mm), basis)


@pytest.mark.parametrize(
    ("changes", "word"),
    [
        ({"SOPClassUID": RAW}, "raw"),
        ({"PresentationIntentType": "FOR PROCESSING"}, "raw"),
        (modified("R-102D6"), "magnified"),
        ({"EstimatedRadiographicMagnificationFactor": 1.5}, "magnified"),
        (modified("399055006"), "spot"),
        (modified("399209000"), "implant"),
        ({"BreastImplantPresent": "YES"}, "implant"),
        ({"ViewPosition": None, "ViewCodeSequence": [code("G-8310", "SRT")]}, "specimen"),
        ({"ImageType": "DERIVED\\PRIMARY\\POST_CONTRAST\\SUBTRACTION"}, "contrast"),
        ({"ImageType": "DERIVED\\PRIMARY\\TOMOSYNTHESIS\\GENERATED_2D"}, "synthetic 2D"),
        ({"ImageType": "DERIVED\\PRIMARY\\TOMOSYNTHESIS\\NONE"}, "Tomosynthesis"),
        (
            {"SOPClassUID": uid.SecondaryCaptureImageStorage, "SeriesDescription": "R CC Tomosynthesis"},
            "Tomosynthesis",
        ),
        ({"ImageType": "DERIVED\\PRIMARY\\TOMO\\RIGHT"}, "Tomosynthesis"),
        ({"ImageType": "DERIVED\\PRIMARY\\AXIAL", "SOPClassUID": uid.CTImageStorage}, "Tomosynthesis"),
        ({"ImageType": "DERIVED\\PRIMARY\\TOMO\\GENERATED_2D"}, "synthetic 2D"),
        *(
            ({"SeriesDescription": name}, "synthetic 2D")
            for name in (
                "R CC S-View",
                "RCC_SVIEW",
                "Insight 2D",
                "R CC C-View",
                "R CC Intelligent 2D",
                "V-Preview",
            )
        ),
        (modified("399161006"), "cleavage"),
        ({"ViewPosition": "CV"}, "cleavage"),
        ({"SeriesDescription": "RCV", "ViewCodeSequence": [code("399162004")]}, "cleavage"),
        ({"ImageType": "ORIGINAL\\PRIMARY\\STEREO_PLUS"}, "biopsy"),
        ({"QualityControlImage": "YES"}, "quality"),
        ({"Modality": "CT"}, "Not a mammogram"),
        ({"Modality": "DX", "BodyPartExamined": "CHEST", "ViewPosition": "PA"}, "Not a mammogram"),
        ({"ImagerPixelSpacing": None}, "spacing is unknown"),
    ],
)
def test_an_image_that_the_model_was_not_made_for_is_skipped(header, changes, word):
    refusal = header(**changes).refusal
    assert isinstance(refusal, UnsuitableImage) and word in str(refusal)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"Modality": "CR", "BodyPartExamined": "BREAST"},
        {"EstimatedRadiographicMagnificationFactor": 1.073},
        {"ImageType": "DERIVED\\PRIMARY\\\\LOW_ENERGY"},
        {"SeriesDescription": "Combo with tomo"},
        {"ImageType": "DERIVED\\PRIMARY\\TOMO_2D\\RIGHT", "ProtocolName": "2D + Tomo + Insight 2D"},
        {"SeriesDescription": "R CC-View"},
        modified("442581004"),
    ],
)
def test_an_ordinary_mammogram_is_analysed(header, changes):
    assert header(**changes).refusal is None


def test_a_stack_stored_as_secondary_capture_is_no_mammogram(header):
    image = header(np.stack([RAMP] * 4), SOPClassUID=uid.SecondaryCaptureImageStorage)
    assert image.label == "RCC tomosynthesis" and image.refusal


@pytest.mark.parametrize("mm", [0.0001, 0.02, 1, 94])
def test_an_implausible_spacing_fails(header, mm):
    assert isinstance(header(ImagerPixelSpacing=[mm, mm]).refusal, UnreadableImage)


@pytest.mark.parametrize(
    ("charset", "name"),
    [
        ("ISO_IR 100", "Müller^Zoë"),
        ("ISO_IR 192", "王^小東"),
        ("ISO_IR 144", "Иванова^Анна"),
        (["", "ISO 2022 IR 87"], "山田^花子"),
    ],
)
def test_names_are_decoded(header, charset, name):
    assert header(SpecificCharacterSet=charset, PatientName=name).identity.name == name


def test_the_fields_that_a_view_must_show_are_read(header):
    image = header(
        PatientBirthDate="19601231",
        AcquisitionDate="20240302",
        AcquisitionTime="081530.25",
        InstitutionName="Clinic",
        InstitutionAddress="1 Road\r\nTown",
        OperatorsName="AB",
        Manufacturer="HOLOGIC, Inc.",
        StationName="ROOM2",
        CassetteID="C7",
    )
    who = image.identity
    assert (who.display_name, who.patient_id, who.birth_date) == ("TEST, One", "1", date(1960, 12, 31))
    assert (who.facility, who.address, who.technologist) == ("Clinic", "1 Road Town", "AB")
    assert (who.unit, who.cassette, image.vendor) == ("HOLOGIC, Inc. ROOM2", "C7", "hologic")
    assert image.taken == datetime(2024, 3, 2, 8, 15, 30)


def test_a_film_that_was_scanned_later_keeps_its_studys_date(header):
    assert header(StudyDate="20090505", ContentDate="20240301").taken == datetime(2009, 5, 5)


@pytest.mark.parametrize(("stated", "lossy"), [(None, True), ("00", False), ("01", True)])
def test_jpeg_2000_that_may_be_lossy_is_marked_so_unless_the_file_denies_it(tmp_path, stated, lossy):
    file = save(mammogram(LossyImageCompression=stated), tmp_path / "a.dcm", uid.JPEG2000Lossless)
    file.write_bytes(file.read_bytes().replace(uid.JPEG2000Lossless.encode(), uid.JPEG2000.encode()))
    assert read_header(file).lossy is lossy
