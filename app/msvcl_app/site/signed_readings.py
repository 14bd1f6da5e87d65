"""The signed readings, for work in the background. It has its own connection, so the window never waits."""

from collections.abc import Iterator
from contextlib import closing

from msvcl_app.reading.pathology import Pathology
from msvcl_app.reading.signed import SignedReading
from msvcl_app.reading.wording import counted
from msvcl_app.store.errors import RESTORE, DamagedRecord
from msvcl_app.store.store import Store


def final_readings() -> Iterator[tuple[SignedReading, Pathology]]:
    """Each exam's last signature. One with an open addendum is not final. `damage_note` tells of the rest."""
    with closing(Store()) as store:
        for signatures, pathology in store.readings.all_signed(while_amended=False):
            yield store.readings.with_present_files(signatures[-1]), pathology


def damage_note() -> str:
    """What `final_readings` leaves out. Empty if nothing."""
    damaged: list[DamagedRecord] = []
    with closing(Store()) as store:
        for _ in store.readings.all_signed(while_amended=False, damaged=damaged.append):
            pass
    return f"{counted(len(damaged), 'damaged reading')} left out. {RESTORE}" if damaged else ""
