"""The Report menu: writing, signing and amending."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from msvcl_app.reading.attachments import Attached
from msvcl_app.station import signing
from msvcl_app.window.commands import Commands
from msvcl_app.window.panels.side import SidePanel
from msvcl_app.window.parts import confirm
from msvcl_app.window.waiting import wait_for
from msvcl_core.errors import UserError


def add_report_menu(commands: Commands, side: SidePanel, canvas: QWidget) -> None:
    station, report = commands.station, side.report

    def write_report() -> None:
        station.settings.show_panel = True
        side.tabs.setCurrentWidget(report)
        report.take_focus()

    def sign() -> None:
        session = commands.session
        if side.tabs.currentWidget() is not report or not side.isVisible():
            write_report()  # nobody signs what they cannot see
            return
        if not session.settings.reader.strip():
            report.reader.setFocus()
        signing.require_complete(session)
        doubts, on_screen = signing.doubts(session), signing.on_screen(session)

        def wait(work: Callable[[], Attached]) -> Attached:
            attached = wait_for(side.window(), station.mailbox, "Signing", work)
            if session is not station.session:
                raise UserError(
                    "The exam's images changed while you were signing. Look at them, then sign again."
                )
            return attached

        if not doubts or confirm(side.window(), "Before you sign", "\n\n".join(doubts), "&Sign anyway"):
            signing.sign(session, on_screen, wait)
            canvas.setFocus()
            commands.notify("Signed. N opens the next exam.")

    def start_addendum() -> None:
        signing.start_addendum(commands.session)
        write_report()

    add = partial(commands.add, commands.add_menu("&Report"))
    add("report.write", "&Write the report", write_report, "Return Enter")
    add("report.sign", "&Sign", sign, "Ctrl+Return Ctrl+Enter")
    add("report.addendum", "Start an &addendum", start_addendum, "Ctrl+M")
    add("report.copy", "&Copy as text", report.copy, "Ctrl+Shift+C")
    add("report.pdf", "Save as &PDF…", report.save_pdf, "Ctrl+P")
