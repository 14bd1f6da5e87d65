"""The window's PACS menu, and the count of unsent results in its status bar."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFileDialog

from msvcl_app.pacs.config import load_network
from msvcl_app.pacs.desk import Desk
from msvcl_app.pacs.dialogs.queue import QueueDialog
from msvcl_app.pacs.foreign import ForeignReports
from msvcl_app.reading.wording import counted
from msvcl_app.window.commands import Option
from msvcl_app.window.main import MainWindow
from msvcl_app.window.parts import button

QUEUE_POLL_MS = 2000
NO_NODES = "No PACS is set up. Add one under PACS > Set up."


class PacsMenu:
    def __init__(self, window: MainWindow, attended: bool = True) -> None:
        """A window that is not `attended` sends nothing."""
        self._window, self.desk = window, Desk(window.station)
        foreign, commands = ForeignReports(self.desk), window.commands
        menu = commands.menu("&PACS")
        commands.add(menu, "&Search and retrieve…", self._search, "Ctrl+Shift+F", needs_exam=False)
        commands.add_list(menu, "Send &results to", self._receivers, NO_NODES)
        commands.add(menu, "&Export DICOM results…", self._export)
        commands.add(menu, "Send &queue…", self._show_queue, needs_exam=False)
        menu.addSeparator()
        commands.add(
            menu,
            "&Optional marks of other CAD",
            foreign.toggle_optional,
            checked=lambda: foreign.with_optional,
        )
        commands.add(menu, "Set &up…", self._set_up, needs_exam=False)
        self.unsent = button("", lambda: commands.run(self._show_queue), "link")
        window.statusBar().addPermanentWidget(self.unsent)
        self.unsent.hide()
        window.destroyed.connect(self.desk.close)
        if attended:
            timer = QTimer(window, interval=QUEUE_POLL_MS)
            timer.timeout.connect(lambda: window.station.events.attempt(self._watch_queue))
            timer.start()

    def _watch_queue(self) -> None:
        waiting = len(self.desk.outbox.parcels())
        self.unsent.setText(f"{counted(waiting, 'result')} not sent")
        self.unsent.setVisible(waiting > 0)
        if waiting:
            self.desk.start_sending()

    def _receivers(self) -> Iterator[Option]:
        return (Option(node.name, partial(self.desk.send, node.name)) for node in load_network().nodes)

    def _export(self) -> None:
        statement = self.desk.statement()
        if folder := QFileDialog.getExistingDirectory(self._window, "Export DICOM results to"):
            self.desk.export(statement, Path(folder))

    def _show_queue(self) -> None:
        QueueDialog(self._window, self.desk).open()

    def _search(self) -> None:
        from msvcl_app.pacs.dialogs.search import SearchDialog

        network = load_network()
        if network.nodes:
            SearchDialog(self._window, self.desk, network).open()
        else:
            self._set_up()

    def _set_up(self) -> None:
        from msvcl_app.pacs.dialogs.setup import SetupDialog

        SetupDialog(self._window, self.desk, load_network()).open()
