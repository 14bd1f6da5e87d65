"""Results that a node has not taken yet, each with its reason."""

from datetime import datetime

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QTreeWidgetItem, QWidget

from msvcl_app.pacs.outbox import Parcel
from msvcl_app.reading.identity import HIDDEN
from msvcl_app.settings import Settings
from msvcl_app.station.sending import Sender
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.parts import STRETCH, button, confirm, label, row, table
from msvcl_app.window.theme import px


class QueueDialog(Dialog):
    def __init__(self, parent: QWidget, sender: Sender, settings: Settings) -> None:
        super().__init__(parent, "Send queue")
        self._sender, self._settings = sender, settings
        self._parcels: list[Parcel] = []
        self.table = table({"Exam": 460, "To": 100, "Since": 130, "State": 150})
        self.table.currentItemChanged.connect(self._explain)
        self.reason = label("", "warning", wrap=True)
        self.retry, self.remove = button("Try all again now", self._retry), button("Remove", self._remove)
        self.fill(self.table, self.reason, row(self.retry, self.remove, STRETCH))
        self.resize(px(900), px(380))
        timer = QTimer(self, interval=500)
        timer.timeout.connect(self._refresh)
        timer.start()
        self._refresh()
        self._explain()

    def _refresh(self) -> None:
        parcels = self._sender.outbox.parcels()
        if parcels == self._parcels:
            return
        chosen = self._chosen()
        self.table.clear()
        self._parcels = parcels
        for parcel in parcels:
            title = HIDDEN if self._settings.hide_identity else parcel.title
            state = f"Failed {parcel.attempts}×, will try again" if parcel.error and parcel.due else "Sending"
            since = f"{datetime.fromtimestamp(parcel.queued):%Y-%m-%d %H:%M}"
            item = QTreeWidgetItem(self.table, [title, parcel.node, since, state])
            if parcel is parcels[0] or (chosen and parcel.key == chosen.key):
                self.table.setCurrentItem(item)
        self._explain()

    def _chosen(self) -> Parcel | None:
        index = self.table.currentIndex().row()
        return self._parcels[index] if 0 <= index < len(self._parcels) else None

    def _explain(self) -> None:
        chosen = self._chosen()
        self.reason.setText(chosen.error if chosen else "" if self._parcels else "Nothing waits to be sent.")
        self.retry.setEnabled(bool(self._parcels))
        self.remove.setEnabled(chosen is not None)

    def _retry(self) -> None:
        self._sender.outbox.retry_now()
        self._sender.start()
        self._refresh()

    def _remove(self) -> None:
        chosen = self._chosen()
        if chosen and confirm(self, "Remove", f"{chosen.node} will not get these results.", "&Remove"):
            self._sender.outbox.remove(chosen)
            self._refresh()
