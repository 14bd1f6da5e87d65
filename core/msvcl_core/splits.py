"""The parts of a data set, and which of them a patient falls in. No change here may move a patient."""

from enum import StrEnum

VAL_SHARE = 0.15


class Split(StrEnum):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"


def position_of(digest: bytes) -> float:
    """From 0 to 1. `digest` is of who the patient is, so adding patients or moving files changes nothing."""
    return int.from_bytes(digest[:6]) / 2**48


def split_at(position: float, test_share: float) -> Split:
    return Split.VAL if position < VAL_SHARE else Split.TEST if position >= 1 - test_share else Split.TRAIN
