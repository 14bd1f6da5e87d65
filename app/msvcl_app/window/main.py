"""The reading window: puts the parts together, and owns the steps that involve several of them."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QSplitter, QStackedWidget, QWidget

from msvcl_app.station import signing
from msvcl_app.station.workstation import Workstation
from msvcl_app.store.database import ExamKey
from msvcl_app.window.commands import Commands
from msvcl_app.window.menus.display import add_display_menu
from msvcl_app.window.menus.file import add_file_menu
from msvcl_app.window.menus.findings import add_findings_menu, show_context_menu
from msvcl_app.window.menus.hanging import add_hanging_menu
from msvcl_app.window.menus.report import add_help_menu, add_report_menu
from msvcl_app.window.monitors import Monitors
from msvcl_app.window.panels.attention import AttentionBar
from msvcl_app.window.panels.side import SidePanel
from msvcl_app.window.panels.style import StyleBar
from msvcl_app.window.panels.toolbar import StatusBar, Toolbar
from msvcl_app.window.panels.welcome import Welcome
from msvcl_app.window.panels.worklist import WorklistPanel
from msvcl_app.window.parts import column, confirm
from msvcl_app.window.pointer import Tool
from msvcl_app.window.theme import px

RECEIVED_POLL_MS = 1000


class MainWindow(QMainWindow):
    _mail = Signal()

    def __init__(self, station: Workstation, attended: bool = True) -> None:
        """A window that is not `attended` asks nothing, remembers no layout, and counts nothing as seen."""
        super().__init__()
        self.station, self._attended = station, attended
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
        self.worklist = WorklistPanel(station, lambda key: commands.run(lambda: self.go_to_exam(key)))
        self.welcome, self.status = Welcome(commands), StatusBar(commands)
        for add in (
            add_file_menu,
            add_hanging_menu,
            add_display_menu,
            add_findings_menu,
            add_report_menu,
            add_help_menu,
        ):
            add(self)
        self.toolbar = Toolbar(commands)
        self._assemble()
        self._connect()
        self._arrange()
        commands.refresh()

    def notify(self, text: str) -> None:
        self.station.events.notice.emit(text)

    def come_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def pop_up(self, menu: QMenu) -> None:
        menu.popup(self.canvas.mapToGlobal(QPoint(self.canvas.width() - px(260), px(90))))

    def go_to_exam(self, key: ExamKey) -> None:
        if key == self.station.open_key or self.may_leave_exam():
            self.station.open_exam(key)
        self.canvas.setFocus()

    def may_leave_exam(self) -> bool:
        session = self.station.session
        missed = session.names(session.missed) if session and self._attended else ""
        return not missed or confirm(self, "Images not seen", f"You have not seen {missed}.", "&Leave anyway")

    def search_worklist(self) -> None:
        self.station.configure(show_worklist=True)
        self.worklist.show()
        self.worklist.search.setFocus()
        self.worklist.search.selectAll()

    def toggle_tool(self, tool: Tool) -> None:
        tools = self.monitors.tools
        tools.tool = Tool.POINTER if tools.tool is tool else tool
        self.station.events.hung.emit()

    def back_to_images(self) -> None:
        """One step at a time: the focus, then the tool in hand, then rulers and the selection."""
        session, tools = self.commands.session, self.monitors.tools
        if self.focusWidget() is self.canvas and tools.tool is Tool.POINTER:
            session.rulers.clear()
            session.select(None)
        self.canvas.setFocus()
        self.toggle_tool(Tool.POINTER)

    def write_report(self) -> None:
        self.station.configure(show_panel=True)
        self.side.tabs.setCurrentWidget(self.report)
        self.report.take_focus()

    def sign(self) -> None:
        session = self.commands.session
        if self.side.tabs.currentWidget() is not self.report or not self.side.isVisible():
            self.write_report()  # nobody signs what they cannot see
            return
        if not session.settings.reader.strip():
            self.report.reader.setFocus()
        signing.require_complete(session)
        doubts = signing.doubts(session)
        agreed = not doubts or confirm(self, "Before you sign", "\n\n".join(doubts), "&Sign anyway")
        if agreed and session is self.station.session:
            signing.sign(session)
            self.canvas.setFocus()
            self.notify("Signed. N opens the next exam.")

    def start_addendum(self) -> None:
        signing.start_addendum(self.commands.session)
        self.write_report()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.commands.run(lambda: self.station.open_paths(paths))

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(0, self, self.monitors.follow_setting)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.may_leave_exam():
            event.ignore()
            return
        self._poll.stop()
        self.monitors.second.hide()
        if self._attended:
            settings = self.station.settings
            settings.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
            self.station.events.attempt(settings.keep)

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
        self._poll = QTimer(self, interval=RECEIVED_POLL_MS)
        self._poll.timeout.connect(lambda: events.attempt(station.check_received))
        self._splitter.splitterMoved.connect(self._note_widths)
        for changed in (events.opened, events.worklist):
            changed.connect(self._arrange)
        events.opened.connect(self._greet_exam)
        for canvas in (self.canvas, self.monitors.other):
            canvas.menu_wanted.connect(lambda at: show_context_menu(self, at))
            if self._attended:
                canvas.painted.connect(self._note_seen, queued)
        if self._attended:
            self._poll.start()

    def _read_mail(self) -> None:
        self.station.mailbox.drain()

    def _arrange(self) -> None:
        session, settings, exams = (
            self.station.session,
            self.station.settings,
            len(self.station.worklist.by_key),
        )
        self._pages.setCurrentWidget(self.canvas if session else self.welcome)
        self.side.setVisible(settings.show_panel and session is not None)
        has_choice, toggle = exams > bool(session), self.commands.actions["Worklist"]
        self.worklist.setVisible(settings.show_worklist and has_choice)
        toggle.setEnabled(has_choice)
        toggle.setChecked(settings.show_worklist and has_choice)

    def _greet_exam(self) -> None:
        session, before = self.station.session, self._open_key
        self._open_key = self.station.open_key
        if session and session.exam.key == before:  # leave the focus alone: the reader may be typing
            self.notify("This exam's images have changed.")
            return
        self.notify("")
        self.side.tabs.setCurrentWidget(self.findings)
        if self.monitors.tools.tool is Tool.DRAW:
            self.toggle_tool(Tool.POINTER)
        if session and not self.worklist.search.hasFocus():
            self.canvas.setFocus()

    def _note_seen(self) -> None:
        if (session := self.station.session) and self.isVisible():
            self.station.events.attempt(session.note_seen)

    def _note_widths(self) -> None:
        settings, (worklist, _, panel) = self.station.settings, self._splitter.sizes()
        settings.worklist_px, settings.panel_px = worklist or settings.worklist_px, panel or settings.panel_px
