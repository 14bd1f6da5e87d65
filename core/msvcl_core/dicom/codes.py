"""Coded concepts (PS3.16) of the Mammography CAD SR. pydicom's dictionary takes long to import."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pydicom import Dataset


class Code(NamedTuple):
    value: str
    meaning: str
    scheme: str = "DCM"

    def item(self) -> "Dataset":
        from pydicom import Dataset

        item = Dataset()
        item.CodeValue, item.CodeMeaning, item.CodingSchemeDesignator = self
        return item


def _sct(value: str, meaning: str) -> Code:
    return Code(value, meaning, "SCT")


REPORT = Code("111036", "Mammography CAD Report")
LANGUAGE = Code("121049", "Language of Content Item and Descendants")
ENGLISH = Code("en", "English", "RFC5646")

IMAGE_LIBRARY = Code("111028", "Image Library")
IMAGE_LATERALITY = Code("111027", "Image Laterality")
IMAGE_VIEW = Code("111031", "Image View")
ORIENTATION_ROW = Code("111044", "Patient Orientation Row")
ORIENTATION_COLUMN = Code("111043", "Patient Orientation Column")
BREAST = _sct("76752008", "Breast")
SIDES = {"R": _sct("73056007", "Right breast"), "L": _sct("80248007", "Left breast")}
VIEWS = {"CC": _sct("399162004", "cranio-caudal"), "MLO": _sct("399368009", "medio-lateral oblique")}

SUMMARY = Code("111017", "CAD Processing and Findings Summary")
ALL_WITHOUT_FINDINGS = Code("111241", "All algorithms succeeded; without findings")
ALL_WITH_FINDINGS = Code("111242", "All algorithms succeeded; with findings")
SOME_WITHOUT_FINDINGS = Code("111243", "Not all algorithms succeeded; without findings")
SOME_WITH_FINDINGS = Code("111244", "Not all algorithms succeeded; with findings")
NONE_SUCCEEDED = Code("111245", "No algorithms succeeded; without findings")
IMPRESSION = Code("111034", "Individual Impression/Recommendation")
DESCRIPTION = Code("111033", "Impression Description")

# TID 4002 takes a calculated value. None of CID 6142 is a score of suspicion, so ours extends it.
SUSPICION = Code("SUSPICION", "Suspicion score", "99MSVCL")
NO_UNITS = Code("1", "no units", "UCUM")
LATERALITY = _sct("272741003", "Laterality")
DERIVATION = Code("121401", "Derivation")
ESTIMATED = _sct("414135002", "Estimated")

INTENT = Code("111056", "Rendering Intent")
REQUIRED = Code("111150", "Presentation Required: Rendering device is expected to present")
OPTIONAL = Code("111151", "Presentation Optional: Rendering device may present")
NOT_FOR_PRESENTATION = Code("111152", "Not for Presentation: Rendering device expected not to present")

ALGORITHM_NAME = Code("111001", "Algorithm Name")
ALGORITHM_VERSION = Code("111003", "Algorithm Version")

FINDING = Code("111059", "Single Image Finding")
CERTAINTY = Code("111012", "Certainty of Finding")
PERCENT = Code("%", "Percent", "UCUM")
CENTRE = Code("111010", "Center")
OUTLINE = Code("111041", "Outline")
OPACITY = _sct("129793001", "Mammography breast density")  # a mass in one image, not density A to D
CALCIFICATION_CLUSTER = _sct("129769006", "Calcification Cluster")
CALCIFICATION = _sct("129770007", "Individual Calcification")
DISTORTION = _sct("129792006", "Architectural distortion of breast")
LYMPH_NODE = _sct("443808008", "Intramammary lymph node")
NIPPLE = _sct("24142002", "Nipple")

DISTRIBUTION = Code("111008", "Calcification Distribution")
WITHIN_A_MASS = Code("111346", "Calcifications within a mass")
NUMBER_OF_CALCIFICATIONS = Code("111038", "Number of calcifications")
LONG_AXIS = _sct("103339001", "Long axis")
MILLIMETRE = Code("mm", "millimeter", "UCUM")
PATH = Code("121055", "Path")

COMPOSITE = Code("111015", "Composite Feature")
COMPOSITE_TYPE = Code("111016", "Composite type")
RELATED_SPATIALLY = Code("111154", "Target Content Items are related spatially")
SCOPE = Code("111057", "Scope of Feature")
ON_MULTIPLE_IMAGES = Code("111158", "Feature detected on multiple images")
MASS = _sct("129788004", "Mammographic breast mass")
FOCAL_ASYMMETRY = _sct("129789007", "Focal asymmetric breast tissue")

COMPOSITION = _sct("129715009", "Breast composition")
COMPOSITIONS = {
    "A": _sct("129716005", "Almost entirely fat"),
    "B": _sct("129717001", "Scattered fibroglandular densities"),
    "C": _sct("129718006", "Heterogeneously dense"),
    "D": _sct("129719003", "Extremely dense"),
}

SUCCEEDED = Code("111222", "Succeeded")
PARTLY_SUCCEEDED = Code("111223", "Partially Succeeded")
FAILED = Code("111224", "Failed")
NOT_ATTEMPTED = Code("111225", "Not Attempted")
COMPOSITION_ANALYSIS = _sct("133890006", "Breast composition analysis")


class Work(NamedTuple):
    """TID 4015 to 4018 have one shape for detections and for analyses."""

    summary: Code
    successful: Code
    failed: Code
    performed: Code


DETECTIONS = Work(
    Code("111064", "Summary of Detections"),
    Code("111063", "Successful Detections"),
    Code("111025", "Failed Detections"),
    Code("111022", "Detection Performed"),
)
ANALYSES = Work(
    Code("111065", "Summary of Analyses"),
    Code("111062", "Successful Analyses"),
    Code("111024", "Failed Analyses"),
    Code("111004", "Analysis Performed"),
)
