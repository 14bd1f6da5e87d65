"""SOP Class UIDs (PS3.4 B.5)."""

_STORAGE = "1.2.840.10008.5.1.4.1.1."

MAMMOGRAM = _STORAGE + "1.2"
RAW = (_STORAGE + "1.2.1", _STORAGE + "1.1.1")
TOMOSYNTHESIS = (_STORAGE + "13.1.3", _STORAGE + "13.1.4", _STORAGE + "13.1.5")
CT = _STORAGE + "2"  # some units store tomosynthesis slices so, with the modality MG
SECONDARY_CAPTURE = _STORAGE + "7"
PRESENTATION_STATE = _STORAGE + "11.1"
CAD_REPORT = _STORAGE + "88.50"

VERIFICATION = "1.2.840.10008.1.1"
FIND, MOVE, GET = (f"1.2.840.10008.5.1.4.1.2.2.{number}" for number in (1, 2, 3))  # Study Root

# The first prefix that fits names a file that holds no image.
NOT_IMAGES = {
    CAD_REPORT: "A CAD report",
    _STORAGE + "88.67": "A dose report",
    _STORAGE + "88.59": "A key object selection",
    _STORAGE + "88.": "A structured report",
    _STORAGE + "11.": "A presentation state",
    _STORAGE + "104.": "An encapsulated document",
    _STORAGE + "9.": "A waveform",
    _STORAGE + "481.": "A radiotherapy object",
    _STORAGE + "66": "A raw data or registration object",
}

LOSSY_SYNTAXES = tuple(f"1.2.840.10008.1.2.4.{number}" for number in (50, 51, 81))
LOSSY_UNLESS_DENIED = "1.2.840.10008.1.2.4.91"  # JPEG 2000 that may be either
