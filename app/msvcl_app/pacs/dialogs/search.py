"""Finds a study on a node, and retrieves it with its priors."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from threading import Event

from PySide6.QtWidgets import QComboBox, QLineEdit, QProgressBar, QTreeWidgetItem

from msvcl_app.pacs.config import Network, Node
from msvcl_app.pacs.desk import Desk
from msvcl_app.pacs.inbox import Inbox, received_in
from msvcl_app.pacs.retrieve import retrieve
from msvcl_app.pacs.search import MOST_MATCHES, Found, FoundStudy, Query, priors_on, search
from msvcl_app.reading.identity import HIDDEN, day
from msvcl_app.reading.wording import counted
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.main import MainWindow
from msvcl_app.window.parts import STRETCH, button, check_box, label, row, table
from msvcl_app.window.theme import px
from msvcl_core.errors import UserError
from msvcl_core.exam.image import ImageInfo

MOST_PRIORS = 2
_DAYS_BACK = {"Any date": None, "Today": 0, "Last 7 days": 7, "Last 30 days": 30, "Last year": 365}
_COLUMNS = {"Name": 200, "ID": 120, "Born": 95, "Date": 95, "Accession": 110, "Files": 50, "Description": 120}


class SearchDialog(Dialog):
    """Closing it stops a retrieval. What has come by then is kept."""

    def __init__(self, window: MainWindow, desk: Desk, network: Network) -> None:
        super().__init__(window, "Search and retrieve")
        self._window, self._desk, self._network = window, desk, network
        self._studies: list[FoundStudy] = []
        self._searched = network.nodes[0]
        self._closed, self._busy = Event(), False
        self.finished.connect(self._closed.set)
        self.node, self.period = QComboBox(), QComboBox()
        self.node.addItems([node.name for node in network.nodes])
        self.period.addItems(list(_DAYS_BACK))
        self.name, self.patient_id, self.accession = (
            QLineEdit(placeholderText=hint, maxLength=most)
            for hint, most in (("Family name, given name", 56), ("Patient ID", 64), ("Accession", 16))
        )
        self.search_button = button("Search", self._search, "primary")
        self.table = table(_COLUMNS)
        self.table.itemDoubleClicked.connect(self._retrieve)
        self.priors = check_box(f"With up to {MOST_PRIORS} priors", checked=True)
        self.retrieve_button = button("Retrieve and open", self._retrieve, "primary")
        self.note, self.bar = label("", wrap=True), QProgressBar(textVisible=False)
        self.bar.setMaximumHeight(px(4))
        fields = row(self.node, self.name, self.patient_id, self.accession, self.period, self.search_button)
        self.fill(fields, self.table, self.bar, self.note, row(self.priors, self.retrieve_button, STRETCH))
        self.main_button.setProperty("role", "")
        self.search_button.setDefault(True)
        self.name.setFocus()
        self.resize(px(940), px(520))
        self._say("", busy=False)

    def _say(self, text: str, busy: bool = False, done: int = 0, total: int = 0) -> None:
        if not self._closed.is_set():
            self._busy = busy
            self.note.setText(text)
            self.bar.setVisible(busy)
            self.bar.setRange(0, total)
            self.bar.setValue(done)
            self.search_button.setEnabled(not busy)
            self.retrieve_button.setEnabled(not busy and bool(self._studies))

    def _search(self) -> None:
        back = _DAYS_BACK[self.period.currentText()]
        query = Query(
            name=self.name.text(),
            patient_id=self.patient_id.text(),
            accession=self.accession.text(),
            since=None if back is None else date.today() - timedelta(back),
        )
        self._searched = node = self._network.nodes[self.node.currentIndex()]
        self._studies = []
        self.table.clear()
        self._say(f"Searching {node.name}…", busy=True)
        self._desk.in_background(partial(search, self._network, node, query), self._list, self._say)

    def _list(self, found: Found) -> None:
        if self._closed.is_set():
            return
        self._studies = found.studies
        for study in found.studies:
            who = study.identity
            cells = [who.display_name, who.patient_id, day(who.birth_date), day(study.day), who.accession]
            cells = [HIDDEN, "", "", "", ""] if self._desk.station.settings.hide_identity else cells
            QTreeWidgetItem(self.table, [*cells, study.files, study.description])
        self.table.setCurrentIndex(self.table.model().index(0, 0))
        more = "" if found.complete else f" There are more than {MOST_MATCHES}: narrow the search."
        self._say(f"Found {counted(len(found.studies), 'mammography exam')}.{more}")

    def _retrieve(self) -> None:
        if self._studies and not self._busy:
            study = self._studies[self.table.currentIndex().row()]
            self._say("Retrieving…", busy=True)
            work = partial(self._fetch, self._searched, study, self.priors.isChecked())
            self._desk.in_background(
                work, lambda _: None if self._closed.is_set() else self.accept(), self._say
            )

    def _fetch(self, node: Node, study: FoundStudy, with_priors: bool) -> None:
        """Off the window's thread. The exam opens as soon as it is there, and its priors follow."""
        station = self._desk.station
        inbox = Inbox(station.store.headers)

        def progress(what: str) -> Callable[[int, int], None]:
            def report(done: int, total: int) -> None:
                if self._closed.is_set() and done < total:
                    raise UserError("The retrieval was stopped.")
                station.mailbox.post(
                    partial(self._say, f"{what}: {done} of {total} files", True, done, total)
                )

            return report

        folder = retrieve(self._network, node, study.uid, inbox, progress("The exam"))
        station.mailbox.post(partial(self._open, folder))
        try:
            for prior in priors_on(self._network, node, study)[:MOST_PRIORS] if with_priors else ():
                retrieve(self._network, node, prior.uid, inbox, progress("A prior"))
        except UserError as error:
            raise UserError(f"The exam came, but not all its priors. {error}") from error
        finally:
            station.mailbox.post(station.check_received)

    def _open(self, folder: Path) -> None:
        images = [entry for entry in received_in(folder) if isinstance(entry, ImageInfo)]
        if not images:
            raise UserError("The retrieved study holds no image.")
        keys = self._desk.station.worklist.add(images)
        if not self._closed.is_set():
            self._window.go_to_exam(min(keys))
