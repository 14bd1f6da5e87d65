"""The signed readings, for work in the background. It has its own connection, so the window never waits."""

from collections.abc import Iterator
from contextlib import closing

from msvcl_app.reading.pathology import Pathology
from msvcl_app.reading.signed import SignedReading
from msvcl_app.store.store import Store


def final_readings() -> Iterator[tuple[SignedReading, Pathology]]:
    """Each exam's last signature. One with an open addendum is not final."""
    with closing(Store()) as store:
        for signatures, pathology in store.readings.all_signed(while_amended=False):
            yield store.readings.with_present_files(signatures[-1]), pathology
