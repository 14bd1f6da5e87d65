"""The Findings menu: reviewing the model's marks, and making the reader's own."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from msvcl_app.display.placement import Placement, grown, overlap, shifted
from msvcl_app.reading.values import Category, Kind
from msvcl_app.reading.wording import CATEGORIES
from msvcl_app.window.commands import Commands, Option
from msvcl_app.window.menus.display import DIRECTIONS
from msvcl_app.window.pointer import Tool
from msvcl_core.errors import UserError
from msvcl_core.exam.geometry import Box

if TYPE_CHECKING:
    from msvcl_app.window.main import MainWindow

NEW_MARK_MM = 15
NUDGE_PX = 6
NO_PARTNER = "No mark in this breast's other view. Draw one there first."


def add_findings_menu(window: "MainWindow") -> None:
    commands, station, tools = window.commands, window.station, window.monitors.tools
    menu = commands.menu("F&indings")
    add = partial(commands.add, menu)

    def marks_show() -> bool:
        return commands.session.revealed and not commands.session.marks_hidden

    def draw(kind: Kind) -> None:
        tools.tool, tools.kind = Tool.DRAW, kind
        window.notify(f"Drag a box across the {kind}.")

    def link() -> None:
        options = list(_partners(commands))
        if len(options) > 1:
            window.pop_up(commands.lists["Link with"])
        elif options:
            options[0].run()
        else:
            raise UserError(NO_PARTNER)

    add("S&how marks", lambda: commands.session.toggle_marks(), "H", symbol="marks", checked=marks_show)
    add(
        "Show &faint marks",
        lambda: commands.session.toggle_faint(),
        "8 Shift+H",
        checked=lambda: commands.session.faint_shown,
    )
    add("&Next finding", lambda: commands.session.select_next(1), "J")
    add("&Previous finding", lambda: commands.session.select_next(-1), "K")
    menu.addSeparator()
    add("&Accept", lambda: commands.editor.accept(), "A")
    add("Re&ject", lambda: commands.editor.reject(), "X Del")
    commands.add_list(None, "BI-RADS", partial(_categories, commands))
    commands.add_list(None, "Kind", partial(_kinds, commands))
    commands.add_list(None, "Link with", partial(_partners, commands), NO_PARTNER)
    add("Set BI-&RADS…", lambda: window.pop_up(commands.lists["BI-RADS"]), "B")
    add("Set &kind…", lambda: window.pop_up(commands.lists["Kind"]), "Shift+B")
    add("&Link", link, "L")
    add("&Unlink", lambda: commands.editor.unlink(), "U")
    add("Ask the &model to rate it", lambda: commands.editor.ask_rating(), "Q")
    menu.addSeparator()
    add("Draw", lambda: draw(Kind.MASS), "D", symbol="draw", checked=lambda: tools.tool is Tool.DRAW)
    commands.add_list(
        menu, "&Draw a kind", lambda: (Option(kind.capitalize(), partial(draw, kind)) for kind in Kind)
    )
    _add_keyboard_marking(commands)
    add("Undo", lambda: commands.editor.undo(), "Ctrl+Z", symbol="undo")
    add("Redo", lambda: commands.editor.redo(), "Ctrl+Shift+Z Ctrl+Y")
    menu.addSeparator()
    add("More sensitive", partial(window.findings.sensitivity.nudge, 1), "Alt+Up")
    add("Less sensitive", partial(window.findings.sensitivity.nudge, -1), "Alt+Down")
    add("Analyse a&gain", lambda: station.analysis.run_again(commands.session), "F5")
    commands.add_setting(menu, "H&old marks back until asked", "hold_back_marks")
    commands.add_setting(menu, "Analyse the worklist in the &background", "analyse_in_background")


def _categories(commands: Commands) -> Iterator[Option]:
    editor = commands.editor
    now = editor.selected().category
    for category in Category:
        if category is not Category.C1:  # "negative" describes an exam, never a finding
            text = f"{category}  {CATEGORIES[category]}"
            yield Option(text, partial(editor.set_category, category), category is now, key=category[-1])


def _kinds(commands: Commands) -> Iterator[Option]:
    editor = commands.editor
    for kind in Kind:
        yield Option(
            kind.capitalize(),
            partial(editor.set_kind, kind),
            kind is editor.selected().kind,
            key=kind[0].upper(),
        )


def _partners(commands: Commands) -> Iterator[Option]:
    editor, images = commands.editor, commands.session.images
    for other, ends in editor.partners():
        text = f"Finding {other.number} in {images[ends[1].image].label}"
        yield Option(text, partial(editor.link, other, ends), key=str(other.number)[0])


def _add_keyboard_marking(commands: Commands) -> None:
    add = partial(commands.add, commands.menu("Findings").addMenu("Mark by ke&yboard"))

    def active() -> Placement:
        view = commands.session.view
        if placement := view.placement(view.active):
            return placement
        raise UserError("The active view's image is not shown.")

    def insert() -> None:
        placement, area = active(), commands.session.view.active.picture
        at = (overlap(area, placement.box_to_screen(placement.whole)) or area).centre
        box = grown(Box(*at, *at), NEW_MARK_MM / 2 * placement.px_per_mm)
        commands.editor.draw(placement.picture.info, placement.box_to_stored(box), Kind.MASS)
        commands.station.events.notice.emit("Shift and the arrows move the mark. [ and ] size it.")

    def reshape(change: Callable[[Box], Box]) -> None:
        placement = active()
        image = placement.picture.info
        if (mark := commands.editor.selected().mark_in(image.uid)) is None:
            raise UserError(
                "The selected finding has no mark in the active view. V makes the next view active."
            )
        commands.editor.resize(image, placement.box_to_stored(change(placement.box_to_screen(mark.box))))

    add("New mark in the middle", insert, "Shift+D Ins")
    for key, (across, down) in DIRECTIONS.items():
        move = partial(shifted, dx=across * NUDGE_PX, dy=down * NUDGE_PX)
        add(f"Move the mark {key.lower()}", partial(reshape, move), f"Shift+{key}")
    for text, key, across, down in (
        ("Larger", "]", 1, 1),
        ("Smaller", "[", -1, -1),
        ("Wider", "}", 1, 0),
        ("Narrower", "{", -1, 0),
    ):
        add(f"{text} mark", partial(reshape, partial(grown, across=2 * across, down=2 * down)), key)


def show_context_menu(window: "MainWindow", at: QPoint) -> None:
    """What a right click on a picture offers."""
    commands, menu = window.commands, QMenu(window)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for group in (
        ["Accept", "Reject", "BI-RADS", "Kind", "Link with", "Unlink"] if commands.session.selected else [],
        ["Draw a kind", "Show marks"],
        ["Stored windows", "Next repeat", "All images", "Set side and view…", "Reset the view"],
    ):
        menu.addSeparator()
        menu.addActions([commands.actions.get(name) or commands.lists[name].menuAction() for name in group])
    menu.popup(at)
