"""One window for each user: a second start hands its files to the first."""

import json
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path

from PySide6.QtCore import QDir, QEvent, QLockFile, QObject
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from msvcl_core.home import home

WAIT_MS = 2000
Take = Callable[[list[Path], bool], None]  # the files, and whether to open the demo


def claim(paths: list[Path], demo: bool) -> QLocalServer | None:
    """None if a running window took the files. Else this is the window, and later starts reach the server."""
    # Windows starts a program for each selected file, all at once, and only one may become the window.
    turn, socket = QLockFile(QDir.temp().filePath(f"{_name()}.lock")), QLocalSocket()
    turn.tryLock(WAIT_MS)
    try:
        socket.connectToServer(_name())
        if not socket.waitForConnected(WAIT_MS):
            return _listening()
    finally:
        turn.unlock()
    request = {"paths": [str(path.absolute()) for path in paths], "demo": demo}
    socket.write(json.dumps(request).encode() + b"\n")
    socket.waitForBytesWritten(WAIT_MS)
    return None if socket.waitForReadyRead(5 * WAIT_MS) else _listening()


def answer(server: QLocalServer, take: Take) -> None:
    def read(socket: QLocalSocket) -> None:
        if socket.canReadLine():
            request = json.loads(bytes(socket.readLine().data()))
            socket.write(b"\n")
            socket.flush()
            take([Path(path) for path in request["paths"]], request["demo"])

    def greet() -> None:
        while socket := server.nextPendingConnection():
            socket.readyRead.connect(partial(read, socket))
            socket.disconnected.connect(socket.deleteLater)

    server.newConnection.connect(greet)
    greet()  # those that came while the window was being built


class FileOpener(QObject):
    """macOS starts no second process for "Open with". It sends the running one an event."""

    def __init__(self, parent: QObject, take: Take) -> None:
        super().__init__(parent)
        self._take = take

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._take([Path(event.file())], False)
        return False


def _listening() -> QLocalServer:
    """On a local socket that only this user can open. It is no network port."""
    server = QLocalServer()
    server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
    QLocalServer.removeServer(_name())  # a window that was killed leaves its socket behind
    server.listen(_name())
    return server


def _name() -> str:
    return "msvcl-" + sha256(bytes(home().absolute())).hexdigest()[:16]
