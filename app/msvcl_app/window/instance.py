"""One window for each user: a second start hands its files to the first."""

import json
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from msvcl_core.home import home

WAIT_MS = 2000


def hand_over(paths: list[Path], demo: bool) -> bool:
    """True if a running window took them."""
    socket = QLocalSocket()
    socket.connectToServer(_name())
    if not socket.waitForConnected(WAIT_MS):
        return False
    socket.write(
        json.dumps({"paths": [str(path.absolute()) for path in paths], "demo": demo}).encode() + b"\n"
    )
    socket.waitForBytesWritten(WAIT_MS)
    return socket.waitForReadyRead(5 * WAIT_MS)


def listen(parent: QObject, take: Callable[[list[Path], bool], None]) -> QLocalServer:
    """On a local socket that only this user can open. It is no network port."""
    server = QLocalServer(parent)
    server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
    QLocalServer.removeServer(_name())  # a window that was killed leaves its socket behind
    server.listen(_name())

    def read(socket: QLocalSocket) -> None:
        if socket.canReadLine():
            request = json.loads(bytes(socket.readLine().data()))
            socket.write(b"\n")
            socket.flush()
            take([Path(path) for path in request["paths"]], request["demo"])

    def greet() -> None:
        socket = server.nextPendingConnection()
        socket.readyRead.connect(lambda: read(socket))
        socket.disconnected.connect(socket.deleteLater)

    server.newConnection.connect(greet)
    return server


class FileOpener(QObject):
    """macOS starts no second process for "Open with". It sends the running one an event."""

    def __init__(self, parent: QObject, take: Callable[[list[Path], bool], None]) -> None:
        super().__init__(parent)
        self._take = take

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self._take([Path(event.file())], False)
        return False


def _name() -> str:
    return "msvcl-" + sha256(bytes(home().absolute())).hexdigest()[:16]
