"""The PACS menu. The dialogs that need pynetdicom load when first asked for."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from msvcl_app.pacs.config import load_network
from msvcl_app.station.exporting import export_to_folder, results_of
from msvcl_app.window.commands import Commands, Option
from msvcl_app.window.dialogs.pacs.queue import QueueDialog
from msvcl_app.window.dialogs.working import Host
from msvcl_app.window.navigation import Navigation

NO_NODES = "No PACS is set up. Add one under PACS > Set up."


def add_pacs_menu(commands: Commands, parent: QWidget, navigation: Navigation) -> None:
    station = commands.station
    host = Host(parent, station.mailbox, station.settings)

    def set_up() -> None:
        from msvcl_app.window.dialogs.pacs.setup import SetupDialog

        SetupDialog(host, station.sender.outbox, load_network()).open()

    def search() -> None:
        from msvcl_app.window.dialogs.pacs.search import SearchDialog

        network = load_network()
        if network.nodes:
            SearchDialog(host, station, network, navigation.go_to).open()
        else:
            set_up()

    def send(node: str) -> None:
        station.sender.send(results_of(commands.session), node)

    def receivers() -> Iterator[Option]:
        return (Option(node.name, partial(send, node.name)) for node in load_network().nodes)

    def export() -> None:
        outgoing = results_of(commands.session)
        if folder := QFileDialog.getExistingDirectory(parent, "Export DICOM results to"):
            station.mailbox.in_background(partial(export_to_folder, outgoing, Path(folder)), commands.notify)

    def show_queue() -> None:
        QueueDialog(parent, station.sender, station.settings).open()

    menu = commands.add_menu("&PACS")
    add = partial(commands.add, menu)
    add("pacs.search", "&Search and retrieve…", search, "Ctrl+Shift+F", needs_exam=False)
    commands.add_list(menu, "pacs.receivers", "Send &results to", receivers, NO_NODES)
    add("pacs.export", "&Export DICOM results…", export)
    add("pacs.queue", "Send &queue…", show_queue, needs_exam=False)
    menu.addSeparator()
    add(
        "pacs.optional_marks",
        "&Optional marks of other CAD",
        station.foreign.toggle_optional,
        checked=lambda: station.foreign.with_optional,
    )
    add("pacs.set_up", "Set &up…", set_up, needs_exam=False)
