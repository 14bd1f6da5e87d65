"""The Findings menu: reviewing the model's marks, and making the reader's own."""

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from msvcl_app.display.placement import Placement, grown, overlap, shifted
from msvcl_app.reading.lesion import Category
from msvcl_app.reading.wording import CATEGORIES
from msvcl_app.window.commands import Commands, Option
from msvcl_app.window.menus.display import DIRECTIONS
from msvcl_app.window.panels.findings import Sensitivity
from msvcl_app.window.pointer import Tool, Tools
from msvcl_app.window.theme import px
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import FindingKind
from msvcl_core.exam.geometry import Box

NEW_MARK_MM = 15
NUDGE_PX = 6
NO_PARTNER = "No mark in this breast's other view. Draw one there first."


def add_findings_menu(commands: Commands, canvas: QWidget, tools: Tools, sensitivity: Sensitivity) -> None:
    station = commands.station
    menu = commands.add_menu("F&indings")
    add = partial(commands.add, menu)

    def marks_show() -> bool:
        return commands.session.revealed and not commands.session.marks_hidden

    def draw(kind: FindingKind) -> None:
        tools.tool, tools.kind = Tool.DRAW, kind
        commands.notify(f"Drag a box across the {kind}.")

    def pop_up(list_id: str) -> None:
        commands.lists[list_id].popup(canvas.mapToGlobal(QPoint(canvas.width() - px(260), px(90))))

    def link() -> None:
        options = list(_partners(commands))
        if len(options) > 1:
            pop_up("findings.partners")
        elif options:
            options[0].run()
        else:
            raise UserError(NO_PARTNER)

    add(
        "findings.show_marks",
        "S&how marks",
        lambda: commands.session.toggle_marks(),
        "H",
        symbol="marks",
        checked=marks_show,
    )
    add(
        "findings.show_faint",
        "Show &faint marks",
        lambda: commands.session.toggle_faint(),
        "8 Shift+H",
        checked=lambda: commands.session.faint_shown,
    )
    add(
        "findings.show_specks",
        "Ring the spe&cks of calcifications",
        lambda: commands.session.toggle_specks(),
        "9",
        checked=lambda: commands.session.specks_shown,
    )
    add("findings.next", "&Next finding", lambda: commands.session.select_next(1), "J")
    add("findings.previous", "&Previous finding", lambda: commands.session.select_next(-1), "K")
    menu.addSeparator()
    add("findings.accept", "&Accept", lambda: commands.editor.accept(), "A")
    add("findings.reject", "Re&ject", lambda: commands.editor.reject(), "X Del")
    commands.add_list(None, "findings.categories", "BI-RADS", partial(_categories, commands))
    commands.add_list(None, "findings.kinds", "Kind", partial(_kinds, commands))
    commands.add_list(None, "findings.partners", "Link with", partial(_partners, commands), NO_PARTNER)
    add("findings.set_category", "Set BI-&RADS…", lambda: pop_up("findings.categories"), "B")
    add("findings.set_kind", "Set &kind…", lambda: pop_up("findings.kinds"), "Shift+B")
    add("findings.link", "&Link", link, "L")
    add("findings.unlink", "&Unlink", lambda: commands.editor.unlink(), "U")
    add("findings.rate", "Ask the &model to rate it", lambda: commands.editor.ask_rating(), "Q")
    menu.addSeparator()
    add(
        "tool.draw",
        "Draw",
        lambda: draw(FindingKind.MASS),
        "D",
        symbol="draw",
        checked=lambda: tools.tool is Tool.DRAW,
    )
    commands.add_list(
        menu,
        "findings.draw_kinds",
        "&Draw a kind",
        lambda: (Option(kind.words.capitalize(), partial(draw, kind)) for kind in FindingKind),
    )
    _add_keyboard_marking(commands, menu.addMenu("Mark by ke&yboard"))
    add("findings.undo", "Undo", lambda: commands.editor.undo(), "Ctrl+Z", symbol="undo")
    add("findings.redo", "Redo", lambda: commands.editor.redo(), "Ctrl+Shift+Z Ctrl+Y")
    menu.addSeparator()
    add("findings.more_sensitive", "More sensitive", partial(sensitivity.nudge, 1), "Alt+Up")
    add("findings.less_sensitive", "Less sensitive", partial(sensitivity.nudge, -1), "Alt+Down")
    add(
        "findings.analyse_again", "Analyse a&gain", lambda: station.analysis.run_again(commands.session), "F5"
    )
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
    for kind in FindingKind:
        yield Option(
            kind.words.capitalize(),
            partial(editor.set_kind, kind),
            kind is editor.selected().kind,
            key=kind.words[0].upper(),
        )


def _partners(commands: Commands) -> Iterator[Option]:
    editor, images = commands.editor, commands.session.images
    for other, ends in editor.partners():
        text = f"Finding {other.number} in {images[ends[1].image].label}"
        yield Option(text, partial(editor.link, other, ends), key=str(other.number)[0])


def _add_keyboard_marking(commands: Commands, menu: QMenu) -> None:
    add = partial(commands.add, menu)

    def active() -> Placement:
        view = commands.session.view
        if placement := view.placement(view.active):
            return placement
        raise UserError("The active view's image is not shown.")

    def insert() -> None:
        placement, area = active(), commands.session.view.active.picture
        at = (overlap(area, placement.box_to_screen(placement.whole)) or area).centre
        box = grown(Box(*at, *at), NEW_MARK_MM / 2 * placement.px_per_mm)
        commands.editor.draw(placement.picture.info, placement.box_to_stored(box), FindingKind.MASS)
        commands.notify("Shift and the arrows move the mark. [ and ] size it.")

    def reshape(change: Callable[[Box], Box]) -> None:
        placement = active()
        image = placement.picture.info
        if (mark := commands.editor.selected().mark_in(image.id)) is None:
            raise UserError(
                "The selected finding has no mark in the active view. V makes the next view active."
            )
        commands.editor.resize(image, placement.box_to_stored(change(placement.box_to_screen(mark.box))))

    add("mark.new", "New mark in the middle", insert, "Shift+D Ins")
    for key, (across, down) in DIRECTIONS.items():
        move = partial(shifted, dx=across * NUDGE_PX, dy=down * NUDGE_PX)
        add(
            f"mark.move_{key.lower()}", f"Move the mark {key.lower()}", partial(reshape, move), f"Shift+{key}"
        )
    for name, text, key, across, down in (
        ("mark.larger", "Larger mark", "]", 1, 1),
        ("mark.smaller", "Smaller mark", "[", -1, -1),
        ("mark.wider", "Wider mark", "}", 1, 0),
        ("mark.narrower", "Narrower mark", "{", -1, 0),
    ):
        add(name, text, partial(reshape, partial(grown, across=2 * across, down=2 * down)), key)


def show_context_menu(commands: Commands, parent: QWidget, at: QPoint) -> None:
    """What a right click on a picture offers."""
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for group in (
        [
            "findings.accept",
            "findings.reject",
            "findings.categories",
            "findings.kinds",
            "findings.partners",
            "findings.unlink",
        ]
        if commands.session.selected
        else [],
        ["findings.draw_kinds", "findings.show_marks"],
        ["display.windows", "hanging.next_repeat", "hanging.images", "hanging.set_position", "display.reset"],
    ):
        menu.addSeparator()
        menu.addActions([commands.actions.get(name) or commands.lists[name].menuAction() for name in group])
    menu.popup(at)
