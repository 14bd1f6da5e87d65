"""Everything that the workstation remembers about exams. Threads and processes may share it."""

from pathlib import Path

from msvcl_app.store.database import Database
from msvcl_app.store.headers import Headers
from msvcl_app.store.positions import Positions
from msvcl_app.store.readings import Readings
from msvcl_app.store.received import Received
from msvcl_app.store.results import Results
from msvcl_core.home import home

STORE_FILE = "readings.sqlite"


def store_file() -> Path:
    return home() / STORE_FILE


class Store:
    def __init__(self) -> None:
        self._database = Database(store_file())
        self.headers = Headers(self._database)
        self.received = Received(self._database)
        self.results = Results(self._database)
        self.positions = Positions(self._database)
        self.readings = Readings(self._database)

    def close(self) -> None:
        self._database.close()
