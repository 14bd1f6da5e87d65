"""The reading window: puts the parts together."""

from pathlib import Path

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QWidget

from msvcl_app.station.workstation import Workstation
from msvcl_app.store.database import ExamKey
from msvcl_app.window.commands import Commands
from msvcl_app.window.menus.display import add_display_menu
from msvcl_app.window.menus.file import add_file_menu
from msvcl_app.window.menus.findings import add_findings_menu, show_context_menu
from msvcl_app.window.menus.hanging import add_hanging_menu
from msvcl_app.window.menus.help import add_help_menu
from msvcl_app.window.menus.pacs import add_pacs_menu
from msvcl_app.window.menus.report import add_report_menu
from msvcl_app.window.menus.site import add_site_menu
from msvcl_app.window.monitors import Monitors
from msvcl_app.window.navigation import Navigation
from msvcl_app.window.panels.attention import AttentionBar
from msvcl_app.window.panels.side import SidePanel
from msvcl_app.window.panels.status import StatusBar
from msvcl_app.window.panels.style import StyleBar
from msvcl_app.window.panels.toolbar import Toolbar
from msvcl_app.window.panels.welcome import Welcome
from msvcl_app.window.panels.worklist import WorklistPanel
from msvcl_app.window.parts import column
from msvcl_app.window.pointer import Tool
from msvcl_app.window.theme import px

POLL_MS = 1000  # for what other processes have received, or left to send
SETTINGS_PAUSE_MS = 1000  # so that typing a name, or dragging a panel's edge, saves once


class MainWindow(QMainWindow):
    _mail = Signal()

    def __init__(self, station: Workstation, attended: bool = True) -> None:
        """One that is not `attended` asks and sends nothing, saves no setting, and counts nothing as seen."""
        super().__init__()
        self.station, self._attended = station, attended
        self.restore_wanted = False  # it closes for that, since the store must not be open
        self._open_key: ExamKey | None = None
        self.setWindowTitle("MSVCL")
        self.setAcceptDrops(True)
        self.setMinimumSize(px(900), px(560))
        self.monitors = Monitors(self, station)
        self.canvas = self.monitors.main
        self.commands = commands = Commands(self.menuBar(), station, self.monitors.share)
        self.side, self.style_bar, self.attention = (
            SidePanel(commands),
            StyleBar(commands),
            AttentionBar(commands),
        )
        self.findings, self.report = self.side.findings, self.side.report
        self.navigation = navigation = Navigation(station, self.canvas, asks=attended)
        self.worklist = WorklistPanel(station, lambda key: commands.run(lambda: navigation.go_to(key)))
        self.welcome, self.status = Welcome(commands), StatusBar(commands)
        self._add_menus()
        self.toolbar = Toolbar(commands)
        self._assemble()
        self._connect()
        self._arrange()
        commands.refresh()

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.commands.run(lambda: self.station.open_paths(paths))

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(0, self, self.monitors.follow_setting)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.navigation.may_leave_exam():
            event.ignore()
            return
        self._poll.stop()
        self.monitors.second.hide()
        if self._attended:
            self.station.settings.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
            self._keep_settings()

    def _add_menus(self) -> None:
        commands, canvas, tools = self.commands, self.canvas, self.monitors.tools
        add_file_menu(commands, self, self.navigation, self.worklist, self._close_to_restore)
        add_hanging_menu(commands, self)
        add_display_menu(commands, self, canvas, tools, self.style_bar)
        add_findings_menu(commands, canvas, tools, self.findings.sensitivity)
        add_report_menu(commands, self.side, canvas)
        add_pacs_menu(commands, self, self.navigation)
        add_site_menu(commands, self)
        add_help_menu(commands, self)
        commands.enable_when(commands.actions["setting.show_worklist"], self._has_choice)

    def _assemble(self) -> None:
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self._pages = QStackedWidget()
        for page in (self.welcome, self.canvas):
            self._pages.addWidget(page)
        middle, whole = QWidget(), QWidget()
        middle.setLayout(column(self.attention, self._pages, gap=0))
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        for index, part in enumerate((self.worklist, middle, self.side)):
            self._splitter.addWidget(part)
            self._splitter.setStretchFactor(index, int(part is middle))
        layout = column(self.style_bar, self._splitter, gap=0)
        layout.setStretch(1, 1)
        whole.setLayout(layout)
        self.setCentralWidget(whole)
        settings = self.station.settings
        self._splitter.setSizes([settings.worklist_px or px(210), px(600), settings.panel_px or px(324)])
        if not (self._attended and self.restoreGeometry(QByteArray.fromBase64(settings.geometry.encode()))):
            self.setGeometry(self.screen().availableGeometry())
            self.setWindowState(
                Qt.WindowState.WindowMaximized if self._attended else Qt.WindowState.WindowNoState
            )

    def _connect(self) -> None:
        station, events, queued = self.station, self.station.events, Qt.ConnectionType.QueuedConnection
        self._mail.connect(self._read_mail, queued)
        station.mailbox.wake = self._mail.emit
        self._mail.emit()
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(lambda: station.arrivals.check())
        self._poll.timeout.connect(lambda: events.attempt(self._watch_queue))
        self._settings_pause = QTimer(self, singleShot=True, interval=SETTINGS_PAUSE_MS)
        self._settings_pause.timeout.connect(self._keep_settings)
        self._splitter.splitterMoved.connect(self._note_widths)
        chosen = station.settings.events
        for changed in (events.opened, events.worklist, chosen.show_worklist, chosen.show_panel):
            changed.connect(self._arrange)
        self.monitors.tools.events.tool.connect(self.commands.refresh)
        events.opened.connect(self._greet_exam)
        for canvas in (self.canvas, self.monitors.other):
            canvas.menu_wanted.connect(lambda at: show_context_menu(self.commands, self, at))
            if self._attended:
                canvas.painted.connect(self._note_seen, queued)
        if self._attended:
            station.arrivals.start()
            self._poll.start()
            chosen.connect(lambda: self._settings_pause.start())
            self._settings_pause.start()  # for the folders that were named at the start

    def _close_to_restore(self) -> None:
        self.restore_wanted = self.close()

    def _watch_queue(self) -> None:
        self.status.show_unsent(self.station.sender.resume())

    def _keep_settings(self) -> None:
        self._settings_pause.stop()
        self.station.events.attempt(self.station.settings.keep)

    def _has_choice(self) -> bool:
        return len(self.station.worklist.by_key) > bool(self.station.session)

    def _read_mail(self) -> None:
        self.station.mailbox.drain()

    def _arrange(self) -> None:
        session, settings = self.station.session, self.station.settings
        self._pages.setCurrentWidget(self.canvas if session else self.welcome)
        self.side.setVisible(settings.show_panel and session is not None)
        self.worklist.setVisible(settings.show_worklist and self._has_choice())
        self.commands.refresh()

    def _greet_exam(self) -> None:
        session, before = self.station.session, self._open_key
        self._open_key = self.station.open_key
        if session and session.exam.key == before:  # leave the focus alone: the reader may be typing
            self.commands.notify("This exam's images have changed.")
            return
        self.commands.notify("")
        self.side.tabs.setCurrentWidget(self.findings)
        if self.monitors.tools.tool is Tool.DRAW:
            self.monitors.tools.tool = Tool.POINTER
        if session and not self.worklist.search.hasFocus():
            self.canvas.setFocus()

    def _note_seen(self) -> None:
        if (session := self.station.session) and self.isVisible():
            self.station.events.attempt(session.note_seen)

    def _note_widths(self) -> None:
        settings, (worklist, _, panel) = self.station.settings, self._splitter.sizes()
        settings.worklist_px, settings.panel_px = worklist or settings.worklist_px, panel or settings.panel_px
