"""Side, view and view modifiers: from codes (PS3.16 CID 4014, 4015), else from descriptions."""

import re
from dataclasses import dataclass

from pydicom import Dataset

from msvcl_core.dicom.values import item, items, text
from msvcl_core.exam.image import Side, View
from msvcl_core.exam.modifiers import Modifier

# Each has its SCT code, and the one that SRT and SNM3 share.
VIEW_CODES = {
    "CC": ("399162004", "R-10242"),
    "MLO": ("399368009", "R-10226"),
    "ML": ("399260004", "R-10224"),
    "LM": ("399352003", "R-10228"),
    "LMO": ("399099002", "R-10230"),
    "FB": ("399196006", "R-10244"),
    "SIO": ("399188001", "R-102D0"),
    "ISO": ("441555000", "R-40AAA"),
    "XCC": ("399265009", "R-102CF"),
    "XCCL": ("399192008", "R-1024A", "Y-X1770"),
    "XCCM": ("399101009", "R-1024B", "Y-X1771"),
    "SPECIMEN": ("127457009", "G-8310"),
}
MODIFIER_CODES = {
    Modifier.MAGNIFIED: ("399163009", "R-102D6"),
    Modifier.SPOT: ("399055006", "R-102D7"),
    Modifier.IMPLANT_DISPLACED: ("399209000", "R-102D5"),
    Modifier.CLEAVAGE: ("399161006", "R-102D2"),
    Modifier.AXILLARY_TAIL: ("399011000", "R-102D1"),
    Modifier.ROLLED_LATERAL: ("399197002", "R-102D3"),
    Modifier.ROLLED_MEDIAL: ("399226006", "R-102D4"),
    Modifier.ROLLED_INFERIOR: ("414493004", "R-102CA"),
    Modifier.ROLLED_SUPERIOR: ("415670009", "R-102C9"),
    Modifier.TANGENTIAL: ("399110001", "R-102C2"),
    Modifier.NIPPLE_IN_PROFILE: ("442581004", "R-40AB3"),
    Modifier.ANTERIOR_COMPRESSION: ("441752004", "P2-00161"),
    Modifier.INFRAMAMMARY_FOLD: ("442593008", "R-40ABE"),
    Modifier.AXILLARY_TISSUE: ("442580003", "R-40AB2"),
}
_VIEW_OF_CODE = {code: name for name, codes in VIEW_CODES.items() for code in codes}
_MODIFIER_OF_CODE = {code: name for name, codes in MODIFIER_CODES.items() for code in codes}
_SIDES = {"R": Side.RIGHT, "L": Side.LEFT, "RIGHT": Side.RIGHT, "LEFT": Side.LEFT}
_SIDE_WORDS = _SIDES | {"RT": Side.RIGHT, "LT": Side.LEFT}
_SPELLED = {"CRANIOCAUDAL": "CC", "MEDIOLATERALOBLIQUE": "MLO", "MEDIOLATERAL": "ML", "LATEROMEDIAL": "LM"}
_MODIFIER_WORDS = {"MAG": Modifier.MAGNIFIED, "MAGNIFICATION": Modifier.MAGNIFIED, "SPOT": Modifier.SPOT}
_MODIFIER_LETTERS = {"M": Modifier.MAGNIFIED, "S": Modifier.SPOT, "ID": Modifier.IMPLANT_DISPLACED}
_LABEL = re.compile(rf"([LR])??([MS]??[MS]??)({'|'.join(VIEW_CODES)})(ID)?")  # RCC, LMCC, RMLOID
_DESCRIPTIONS = (
    "ViewPosition",
    "SeriesDescription",
    "AcquisitionDeviceProcessingDescription",
    "ProtocolName",
    "ImageComments",
)


@dataclass(frozen=True)
class Position:
    side: Side | None
    view: View | None
    view_name: str
    modifiers: tuple[str, ...]
    conflict: str | None


@dataclass(frozen=True)
class _Described:
    sides: set[Side]
    views: set[str]
    modifiers: list[str]


def read_position(dataset: Dataset, shared: Dataset) -> Position:
    """`shared` holds an enhanced image's shared functional groups."""
    code = item(dataset, "ViewCodeSequence")
    stated = (
        text(dataset, "ImageLaterality"),
        text(dataset, "Laterality"),
        text(item(shared, "FrameAnatomySequence"), "FrameLaterality"),
    )
    sides = {_SIDES[side.upper()] for side in stated if side.upper() in _SIDES}
    coded, written = _VIEW_OF_CODE.get(text(code, "CodeValue")), text(dataset, "ViewPosition").upper()
    views = {view for view in (coded, written) if view in VIEW_CODES}
    if coded and coded.startswith("X") and written == "CC":  # units call an exaggerated view CC too
        views = {coded}
    modifier_codes = items(code, "ViewModifierCodeSequence") + items(dataset, "ViewModifierCodeSequence")
    modifiers = [
        _MODIFIER_OF_CODE.get(text(each, "CodeValue")) or text(each, "CodeMeaning").lower()
        for each in modifier_codes
    ]
    if not (sides and views and coded):
        for words in (text(code, "CodeMeaning"), *(text(dataset, each) for each in _DESCRIPTIONS)):
            described = _describe(words)
            sides, views = sides or described.sides, views or described.views
            modifiers += described.modifiers
    name = min(views) if len(views) == 1 else "" if views else written
    view = View(name) if name in ("CC", "MLO") else View.OTHER if name else None
    conflicts = [" and ".join(sorted(found)) for found in (sides, views) if len(found) > 1]
    return Position(
        side=min(sides) if len(sides) == 1 else None,
        view=view,
        view_name=name if view is View.OTHER else "",
        modifiers=tuple(dict.fromkeys(filter(None, modifiers))),
        conflict=f"The file says both {', and both '.join(conflicts)}." if conflicts else None,
    )


def _describe(words: str) -> _Described:
    words = words.upper()
    for spelled, letters in _SPELLED.items() if len(words) > 11 else ():
        words = re.sub(r"[ _-]?".join(spelled), f" {letters} ", words)
    described = _Described(set(), set(), [])
    for word in re.findall(r"[^\W\d_]+", words):
        if word in _SIDE_WORDS:
            described.sides.add(_SIDE_WORDS[word])
        elif word in _MODIFIER_WORDS:
            described.modifiers.append(_MODIFIER_WORDS[word])
        elif label := _LABEL.fullmatch(word):
            side, letters, view, displaced = label.groups()
            described.sides.update([Side(side)] if side else [])
            described.views.add(view)
            described.modifiers.extend(_MODIFIER_LETTERS[key] for key in (*letters, displaced) if key)
    return described
