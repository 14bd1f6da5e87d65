"""Edits `pacs.json`: this workstation, and the nodes that it talks to."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pydantic import ValidationError
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QListWidget, QWidget

from msvcl_app.pacs.calling import echo
from msvcl_app.pacs.config import Listen, Network, Retrieval, config_file
from msvcl_app.pacs.outbox import Outbox
from msvcl_app.window.dialogs.working import Host, WorkingDialog
from msvcl_app.window.parts import STRETCH, button, check_box, column, label, row, show_text
from msvcl_app.window.theme import px
from msvcl_core.errors import UserError
from msvcl_core.records import first_problem

_NEW_NODE = {"name": "PACS", "ae_title": "", "host": "", "port": 104, "retrieval": Retrieval.GET}


class _Form(QWidget):
    """Fields by the name of the setting that each holds."""

    def __init__(self, **fields: tuple[str, QLineEdit | QCheckBox | QComboBox]) -> None:
        super().__init__()
        self.fields = {name: widget for name, (_, widget) in fields.items()}
        layout = QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for title, widget in fields.values():
            name = label(title, "quiet")
            name.setMinimumWidth(px(72))
            layout.addRow(name, widget)

    def show_values(self, values: Mapping[str, Any]) -> None:
        for name, widget in self.fields.items():
            value = values.get(name)
            if isinstance(widget, QCheckBox):
                widget.setChecked(bool(value))
            elif isinstance(widget, QComboBox):
                widget.setCurrentIndex(widget.findData(str(value)))
            else:
                widget.setText(str(value or ""))

    def values(self) -> dict[str, Any]:
        return {name: _value(widget) for name, widget in self.fields.items()}


class SetupDialog(WorkingDialog):
    def __init__(self, host: Host, outbox: Outbox, network: Network) -> None:
        super().__init__(host, "Set up PACS")
        self._outbox, self._before = outbox, network
        self._nodes = [node.model_dump() for node in network.nodes]
        self._shown: dict[str, Any] = {}
        self.own = _Form(ae_title=("AE title", QLineEdit()))
        self.receive = check_box("Receive images, for 'msvcl serve' and C-MOVE", checked=bool(network.listen))
        self.listen = _Form(
            host=("Address", QLineEdit()),
            port=("Port", QLineEdit()),
            tls=("", QCheckBox("Require TLS")),
        )
        self.listen.fields["host"].setToolTip("127.0.0.1: this computer only. 0.0.0.0: all its networks.")
        self.certificates = _Form(
            own=("Certificate", QLineEdit(placeholderText="PEM file")),
            key=("Key", QLineEdit(placeholderText="PEM file, if it is not in the certificate's")),
            authority=(
                "Authority",
                QLineEdit(placeholderText="PEM file that signed the nodes' certificates"),
            ),
        )
        retrieval = QComboBox()
        for method in Retrieval:
            retrieval.addItem(f"C-{method.name}", method.value)
        self.node = _Form(
            name=("Name", QLineEdit()),
            ae_title=("AE title", QLineEdit()),
            host=("Host", QLineEdit()),
            port=("Port", QLineEdit()),
            retrieval=("Retrieve by", retrieval),
            tls=("", QCheckBox("Call it over TLS")),
            may_send=("", QCheckBox("It may send images here")),
            gets_results=("", QCheckBox("'msvcl serve' sends it unreviewed results")),
        )
        self.names = QListWidget()
        self.names.setMaximumHeight(px(96))
        self.add, self.remove = button("Add", self._add), button("Remove", self._remove)
        self.test = self.action("Test with echo", self._echo)
        self._arrange()
        self.own.show_values(network.model_dump())
        self.listen.show_values((network.listen or Listen()).model_dump())
        self.certificates.show_values(network.certificates.model_dump())
        self.listen.setEnabled(self.receive.isChecked())
        self.receive.toggled.connect(self.listen.setEnabled)
        self.names.addItems([node.name for node in network.nodes])
        self.names.currentRowChanged.connect(self._show_node)
        self.names.setCurrentRow(0)
        self._show_node()

    def accept(self) -> None:
        self.attempt(self._save)

    def _save(self) -> None:
        self._network().save(config_file())
        self._outbox.retry_now()
        super().accept()

    def _arrange(self) -> None:
        ours = (label("This workstation", "title"), self.own, self.receive, self.listen)
        left = column(*ours, label("TLS", "title"), self.certificates, STRETCH, gap=10)
        buttons = row(self.add, self.remove, STRETCH, self.test)
        right = column(label("Nodes", "title"), self.names, buttons, self.node, STRETCH, gap=10)
        both = row(left, right, gap=28)
        both.setStretch(0, 1)
        both.setStretch(1, 1)
        self.fill(both, self.note, self.problem, agree="Save")
        self.resize(px(860), px(500))

    def _keep_edits(self) -> None:
        self._shown.update(self.node.values())
        for index, node in enumerate(self._nodes):
            self.names.item(index).setText(node["name"])

    def _show_node(self) -> None:
        self._keep_edits()
        index = self.names.currentRow()
        self._shown = self._nodes[index] if 0 <= index < len(self._nodes) else {}
        self.node.show_values(self._shown)
        for widget in (self.node, self.remove, self.test):
            widget.setEnabled(bool(self._shown))

    def _add(self) -> None:
        self._nodes.append(dict(_NEW_NODE))
        self.names.addItem("")
        self.names.setCurrentRow(len(self._nodes) - 1)
        self.node.fields["name"].setFocus()

    def _remove(self) -> None:
        index = self.names.currentRow()
        del self._nodes[index]
        self.names.blockSignals(True)
        self.names.takeItem(index)
        self.names.blockSignals(False)
        self._show_node()

    def _network(self) -> Network:
        self._keep_edits()
        edited = self.own.values() | {
            "listen": self.listen.values() if self.receive.isChecked() else None,
            "certificates": {name: file or None for name, file in self.certificates.values().items()},
            "nodes": self._nodes,
        }
        try:
            return Network.model_validate(self._before.model_dump() | edited)
        except ValidationError as error:
            raise UserError(first_problem(error)) from error

    def _echo(self) -> None:
        network = self._network()
        node = network.nodes[self.names.currentRow()]
        self.in_background(
            f"Calling {node.name}…",
            partial(echo, network, node),
            lambda _: show_text(self.note, f"{node.name} answers."),
            must_finish=False,
        )


def _value(widget: QLineEdit | QCheckBox | QComboBox) -> object:
    if isinstance(widget, QCheckBox):
        return widget.isChecked()
    return widget.currentData() if isinstance(widget, QComboBox) else widget.text().strip()
