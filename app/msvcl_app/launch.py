"""Opens the reading window."""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtNetwork import QLocalServer
from PySide6.QtWidgets import QApplication

from msvcl_app.errorlog import explained
from msvcl_app.station.workstation import Workstation
from msvcl_app.store.backup_schedule import backing_up
from msvcl_app.store.backups import backups
from msvcl_app.store.errors import StoreLost
from msvcl_app.store.store import store_file
from msvcl_app.window import instance
from msvcl_app.window.dialogs.restore import RestoreDialog
from msvcl_app.window.errors import ErrorHook
from msvcl_app.window.main import MainWindow
from msvcl_app.window.parts import message
from msvcl_app.window.theme import apply_theme, px
from msvcl_core.errors import UserError

SCREENSHOT_PX = (1440, 900)


def open_window(
    paths: Sequence[Path],
    demo: bool = False,
    model: Path | None = None,
    device: str | None = None,
    style: str | None = None,
    alpha: float = 1.0,
    screenshot: Path | None = None,
) -> int:
    """Returns the exit status. Raises UserError for what stops it from opening."""
    app = _application()
    plain = not (screenshot or model or device or style)  # as after a double-click
    server = instance.claim(list(paths), demo) if plain else None  # a running window would ignore options
    if plain and server is None:
        return 0
    sys.setswitchinterval(0.001)  # drawing must not wait long for a thread that lists files
    apply_theme(app)
    with _failures_in_a_dialog(plain), closing(_workstation(model, device, asks=not screenshot)) as station:
        if model and station.model.problem:
            raise UserError(station.model.problem)
        if style:
            _preview_first_exam(station, style, alpha)
        _open(station, list(paths), demo)
        window = MainWindow(station, attended=not screenshot)
        if screenshot:
            return _take_screenshot(window, screenshot)
        status = _read(app, window, server)
    if window.restore_wanted and RestoreDialog(store_file()).exec():
        message(None, "Restored", "The backup is restored. Start MSVCL again.").exec()
    return status


def _workstation(model: Path | None, device: str | None, asks: bool) -> Workstation:
    try:
        return Workstation(model, device)
    except StoreLost as error:
        if not (asks and _is_seen() and backups(store_file())):
            raise
        if not RestoreDialog(store_file(), error.trouble).exec():
            raise SystemExit(2) from error
    return Workstation(model, device)


def _read(app: QApplication, window: MainWindow, server: QLocalServer | None) -> int:
    """Until the window is closed."""
    station = window.station

    def take(more: list[Path], with_demo: bool) -> None:
        window.come_forward()
        _open(station, more, with_demo)

    if server:
        instance.answer(server, take)
    if sys.platform == "darwin":
        app.installEventFilter(instance.FileOpener(window, take))
    sys.excepthook = ErrorHook(window, station.events, station.settings)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # every edit is already saved
    window.show()
    with backing_up(
        store_file(), lambda text: station.mailbox.post(partial(station.events.notice.emit, text))
    ):
        status = app.exec()
        if server:
            server.close()  # a new start must not wait for the last backup
    return status


def _is_seen() -> bool:
    return QApplication.platformName() != "offscreen"


def _application() -> QApplication:
    if isinstance(running := QApplication.instance(), QApplication):
        return running
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise UserError(
            "There is no display to open the window on. Use `msvcl analyze`, or set "
            "QT_QPA_PLATFORM=offscreen together with --screenshot."
        )
    app = QApplication(["msvcl"])
    app.setDesktopFileName("msvcl")
    return app


@contextmanager
def _failures_in_a_dialog(wanted: bool) -> Iterator[None]:
    """After a double-click there is no terminal to read them in."""
    try:
        yield
    except Exception as error:
        if not wanted or (sys.stderr and sys.stderr.isatty()) or not _is_seen():
            raise
        problem = explained(error)
        message(None, "MSVCL cannot start", str(problem)).exec()
        raise problem from None


def _open(station: Workstation, paths: list[Path], demo: bool) -> None:
    if demo:
        station.open_demo()
    if paths:
        station.open_paths(paths)


def _preview_first_exam(station: Workstation, style: str, alpha: float) -> None:
    styles = station.model.manifest.styles if station.model.manifest else {}
    named = [key for key, title in styles.items() if style.casefold() in (key.casefold(), title.casefold())]
    if not named:
        raise UserError(f"The model has no style '{style}'. It has: {', '.join(styles) or 'none'}.")

    def preview() -> None:
        if station.session and named:
            station.session.style.choose(named.pop())
            station.session.style.set_alpha(alpha)

    station.events.opened.connect(preview)


def _take_screenshot(window: MainWindow, file: Path) -> int:
    station, loop, timer = window.station, QEventLoop(), QTimer(interval=200)
    station.settings.two_monitors = False
    window.resize(*map(px, SCREENSHOT_PX))
    window.show()
    timer.timeout.connect(lambda: loop.quit() if station.settled else None)
    timer.start()
    loop.exec()
    if not window.grab().save(str(file), None if file.suffix else "PNG"):
        raise UserError(f"{file} cannot be written. Name a .png file in a folder that exists.")
    window.close()
    if station.model.problem and station.session:
        raise UserError(station.model.problem)
    return int(station.session is None and bool(station.worklist.other_files))
