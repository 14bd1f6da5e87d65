"""Finds a study on a node, and retrieves it with its priors."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

from PySide6.QtWidgets import QComboBox, QLineEdit, QProgressBar, QTreeWidgetItem

from msvcl_app.pacs.config import Network, Node
from msvcl_app.pacs.inbox import Inbox
from msvcl_app.pacs.retrieve import retrieve
from msvcl_app.pacs.search import MOST_MATCHES, Found, FoundStudy, Query, priors_on, search
from msvcl_app.reading.identity import HIDDEN, day
from msvcl_app.reading.wording import counted
from msvcl_app.station.workstation import Workstation
from msvcl_app.store.database import ExamKey
from msvcl_app.window.dialogs.working import Host, WorkingDialog
from msvcl_app.window.parts import STRETCH, check_box, row, show_text, table
from msvcl_app.window.theme import px
from msvcl_core.errors import UserError
from msvcl_core.exam.image import ImageInfo

MOST_PRIORS = 2
_DAYS_BACK = {"Any date": None, "Today": 0, "Last 7 days": 7, "Last 30 days": 30, "Last year": 365}
_COLUMNS = {"Name": 200, "ID": 120, "Born": 95, "Date": 95, "Accession": 110, "Files": 50, "Description": 120}


class SearchDialog(WorkingDialog):
    """Closing it stops a retrieval. What has come by then is kept."""

    def __init__(
        self, host: Host, station: Workstation, network: Network, go_to: Callable[[ExamKey], object]
    ) -> None:
        super().__init__(host, "Search and retrieve")
        self._station, self._network, self._go_to = station, network, go_to
        self._studies: list[FoundStudy] = []
        self._searched = network.nodes[0]
        self.node, self.period = QComboBox(), QComboBox()
        self.node.addItems([node.name for node in network.nodes])
        self.period.addItems(list(_DAYS_BACK))
        self.name, self.patient_id, self.accession = (
            QLineEdit(placeholderText=hint, maxLength=most)
            for hint, most in (("Family name, given name", 56), ("Patient ID", 64), ("Accession", 16))
        )
        self.search_button = self.action("Search", self._search, "primary")
        self.table = table(_COLUMNS)
        self.table.itemDoubleClicked.connect(lambda: self.attempt(self._retrieve))
        self.priors = check_box(f"With up to {MOST_PRIORS} priors", checked=True)
        self.retrieve_button = self.action("Retrieve and open", self._retrieve, "primary")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setMaximumHeight(px(4))
        fields = row(self.node, self.name, self.patient_id, self.accession, self.period, self.search_button)
        self.fill(
            fields,
            self.table,
            self.bar,
            self.note,
            self.problem,
            row(self.priors, self.retrieve_button, STRETCH),
        )
        self.main_button.setProperty("role", "")
        self.search_button.setDefault(True)
        self.name.setFocus()
        self.resize(px(940), px(520))
        self.refresh()

    def refresh(self) -> None:
        self.bar.setVisible(self.working)
        self.bar.setRange(0, 0)
        self.search_button.setEnabled(not self.working)
        self.retrieve_button.setEnabled(not self.working and bool(self._studies))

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
        work = partial(search, self._network, node, query)
        self.in_background(f"Searching {node.name}…", work, self._list, must_finish=False)

    def _list(self, found: Found) -> None:
        self._studies = found.studies
        for study in found.studies:
            who = study.identity
            cells = [who.display_name, who.patient_id, day(who.birth_date), day(study.day), who.accession]
            cells = [HIDDEN, "", "", "", ""] if self._station.settings.hide_identity else cells
            QTreeWidgetItem(self.table, [*cells, study.files, study.description])
        self.table.setCurrentIndex(self.table.model().index(0, 0))
        more = "" if found.complete else f" There are more than {MOST_MATCHES}: narrow the search."
        show_text(self.note, f"Found {counted(len(found.studies), 'mammography exam')}.{more}")

    def _retrieve(self) -> None:
        if self._studies and not self.working:
            study = self._studies[self.table.currentIndex().row()]
            work = partial(self._fetch, self._searched, study, self.priors.isChecked())
            self.in_background("Retrieving…", work, lambda _: self.accept(), must_finish=False)

    def _show_progress(self, what: str, done: int, total: int) -> None:
        show_text(self.note, f"{what}: {done} of {total} files")
        self.bar.setRange(0, total)
        self.bar.setValue(done)

    def _fetch(self, node: Node, study: FoundStudy, with_priors: bool) -> None:
        """Off the window's thread. The exam opens as soon as it is there, and its priors follow."""
        station = self._station
        inbox = Inbox(station.store.received)

        def progress(what: str) -> Callable[[int, int], None]:
            return lambda done, total: self.progress(partial(self._show_progress, what, done, total))

        folder = retrieve(self._network, node, study.uid, inbox, progress("The exam"))
        station.mailbox.post(partial(self._open, station.store.received.images_in(folder)))
        try:
            for prior in priors_on(self._network, node, study)[:MOST_PRIORS] if with_priors else ():
                folder = retrieve(self._network, node, prior.uid, inbox, progress("A prior"))
                station.mailbox.post(partial(station.add, station.store.received.images_in(folder)))
        except UserError as error:
            raise UserError(f"The exam came, but not all its priors. {error}") from error

    def _open(self, images: list[ImageInfo]) -> None:
        if not images:
            raise UserError("The retrieved study holds no image.")
        keys = self._station.add(images)
        if not self.closed.is_set():
            self._go_to(min(keys))
