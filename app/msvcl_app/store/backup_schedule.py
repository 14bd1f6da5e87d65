"""Backs the store up while the window or `msvcl serve` runs, on a thread and a connection of its own."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event, Thread

from msvcl_app.errorlog import explained
from msvcl_app.store.backups import back_up, backups
from msvcl_app.store.database import Database

PERIOD = timedelta(hours=1)
FIRST_LOOK_S, LOOK_S = 20.0, 300.0  # the first exam opens before any copying begins


@contextmanager
def backing_up(store: Path, failed: Callable[[str], object]) -> Iterator[None]:
    """Once in each PERIOD with changes, and at the end. `failed` is called on the other thread."""
    stop = Event()
    with closing(Database(store)) as database:

        def version() -> int:
            """It differs after any other connection has written."""
            return int(database.run("PRAGMA data_version")[0][0])

        at_start, copied = version(), None  # what an earlier run left may be in no backup

        def work() -> None:
            nonlocal copied
            pause, ending = FIRST_LOOK_S, False
            while not ending:
                ending, pause = stop.wait(pause), LOOK_S
                try:
                    now = version()
                    if now != copied and ((ending and now != at_start) or _is_due(store)):
                        back_up(store)
                        copied = now
                except Exception as error:
                    failed(f"No backup was made. {explained(error)}")

        thread = Thread(target=work, name="backups")
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


def _is_due(store: Path) -> bool:
    return all(abs(datetime.now(UTC) - latest.time) >= PERIOD for latest in backups(store)[:1])
