"""What sets a view apart from the plain one (PS3.16 CID 4015)."""

from enum import StrEnum


class Modifier(StrEnum):
    """The values are stored, and only `modifier_words` are shown."""

    MAGNIFIED = "magnified"
    SPOT = "spot"
    IMPLANT = "implant"
    IMPLANT_DISPLACED = "implant displaced"
    CLEAVAGE = "cleavage"
    AXILLARY_TAIL = "axillary tail"
    ROLLED_LATERAL = "rolled lateral"
    ROLLED_MEDIAL = "rolled medial"
    ROLLED_INFERIOR = "rolled inferior"
    ROLLED_SUPERIOR = "rolled superior"
    TANGENTIAL = "tangential"
    NIPPLE_IN_PROFILE = "nipple in profile"
    ANTERIOR_COMPRESSION = "anterior compression"
    INFRAMAMMARY_FOLD = "inframammary fold"
    AXILLARY_TISSUE = "axillary tissue"


_WORDS: dict[str, str] = {
    Modifier.MAGNIFIED: "magnified",
    Modifier.SPOT: "spot",
    Modifier.IMPLANT: "implant",
    Modifier.IMPLANT_DISPLACED: "implant displaced",
    Modifier.CLEAVAGE: "cleavage",
    Modifier.AXILLARY_TAIL: "axillary tail",
    Modifier.ROLLED_LATERAL: "rolled lateral",
    Modifier.ROLLED_MEDIAL: "rolled medial",
    Modifier.ROLLED_INFERIOR: "rolled inferior",
    Modifier.ROLLED_SUPERIOR: "rolled superior",
    Modifier.TANGENTIAL: "tangential",
    Modifier.NIPPLE_IN_PROFILE: "nipple in profile",
    Modifier.ANTERIOR_COMPRESSION: "anterior compression",
    Modifier.INFRAMAMMARY_FOLD: "inframammary fold",
    Modifier.AXILLARY_TISSUE: "axillary tissue",
}


def modifier_words(modifier: str) -> str:
    """A code that is not listed here is shown in the file's own words."""
    return _WORDS.get(modifier, modifier)
