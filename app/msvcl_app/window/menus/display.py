"""The Display menu: zoom, tone, tools and the window's own layout."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from msvcl_app.station.viewing import Viewing
from msvcl_app.window.commands import Commands, Option
from msvcl_app.window.dialogs.screen import CalibrationDialog, PatternDialog
from msvcl_app.window.panels.style import StyleBar
from msvcl_app.window.pointer import Tool, Tools

DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
KEY_ZOOM, KEY_PAN, KEY_TONE = 1.25, 0.15, 0.05


def add_display_menu(
    commands: Commands, parent: QWidget, canvas: QWidget, tools: Tools, style_bar: StyleBar
) -> None:
    menu = commands.add_menu("&Display")
    add = partial(commands.add, menu)

    def view() -> Viewing:
        return commands.session.view

    def pan(across: int, down: int) -> None:
        area = view().active.picture
        view().pan(-across * KEY_PAN * area.width, -down * KEY_PAN * area.height)

    def retone(across: int, down: int) -> None:
        view().drag_tone(-down * KEY_TONE, across * KEY_TONE)

    def windows() -> Iterator[Option]:
        if picture := view().picture(view().active):
            names = [stored.name for stored in picture.pixels.windows]
            now = view().tone(picture.info).window
            for name in names:
                yield Option(
                    name, partial(view().choose_window, name), name == (now if now in names else names[0])
                )

    def next_window() -> None:
        if options := list(windows()):
            option = options[([each.checked for each in options].index(True) + 1) % len(options)]
            option.run()
            commands.notify(f"Window: {option.text}")

    add("display.reset", "&Reset the view", lambda: view().reset(), "0 Home", symbol="reset")
    add("display.actual_pixels", "&Actual pixels", lambda: view().actual_pixels(), "Z").setIconText("1:1")
    add("display.true_size", "&True size", lambda: view().true_size(), "T")
    moves = menu.addMenu("&Zoom, pan and tone")
    commands.add(moves, "display.zoom_in", "Zoom in", lambda: view().zoom(KEY_ZOOM), "+ =")
    commands.add(moves, "display.zoom_out", "Zoom out", lambda: view().zoom(1 / KEY_ZOOM), "-")
    for key, way in DIRECTIONS.items():
        commands.add(moves, f"display.look_{key.lower()}", f"Look {key.lower()}", partial(pan, *way), key)
    for (key, way), text in zip(DIRECTIONS.items(), ("Softer", "Harder", "Brighter", "Darker"), strict=True):
        commands.add(moves, f"display.tone_{key.lower()}", text, partial(retone, *way), f"Ctrl+{key}")
    commands.add_setting(menu, "&Link views in mirror", "linked", "Y", "linked")
    menu.addSeparator()
    add(
        "display.invert",
        "&Invert",
        lambda: view().toggle_invert(),
        "I",
        symbol="invert",
        checked=lambda: view().inverted,
    )
    commands.add_list(menu, "display.windows", "Stored &windows", windows, "The image is not shown")
    add("display.next_window", "Next stored window", next_window, "G")
    _add_tools(commands, menu.addMenu("T&ools"), canvas, tools)
    _add_style(commands, menu.addMenu("&Style preview"), style_bar)
    menu.addSeparator()
    commands.add_setting(menu, "Worklist", "show_worklist", "W", "worklist")
    commands.add_setting(menu, "Findings and report", "show_panel", "F", "panel")
    commands.add_setting(menu, "&Hide patient identity", "hide_identity", "Ctrl+I")
    add = partial(add, needs_exam=False)
    full = Qt.WindowState.WindowFullScreen
    add(
        "display.full_screen",
        "&Full screen",
        lambda: parent.setWindowState(parent.windowState() ^ full),
        "F11",
        checked=parent.isFullScreen,
    )
    add(
        "display.calibrate",
        "&Calibrate true size…",
        lambda: CalibrationDialog(parent, commands.station.settings).open(),
    )
    add("display.test_pattern", "Test &pattern", lambda: PatternDialog(parent).showFullScreen())


def _add_tools(commands: Commands, menu: QMenu, canvas: QWidget, tools: Tools) -> None:
    def is_in_hand(tool: Tool) -> bool:
        return tools.tool is tool

    def back_to_images() -> None:
        """One step at a time: the focus, then the tool in hand, then rulers and the selection."""
        if canvas.window().focusWidget() is canvas and tools.tool is Tool.POINTER:
            commands.session.rulers.clear()
            commands.session.select(None)
        canvas.setFocus()
        tools.tool = Tool.POINTER

    commands.add(
        menu,
        "tool.pointer",
        "Select and pan",
        back_to_images,
        "Esc",
        symbol="pointer",
        checked=partial(is_in_hand, Tool.POINTER),
    )
    for tool, text, key, symbol in (
        (Tool.WINDOW, "Window and level", "C", "window"),
        (Tool.MAGNIFIER, "Magnifier", "M", "magnifier"),
        (Tool.RULER, "Ruler", "R", "ruler"),
    ):
        commands.add(
            menu,
            f"tool.{tool.name.lower()}",
            text,
            partial(tools.toggle, tool),
            key,
            symbol=symbol,
            checked=partial(is_in_hand, tool),
        )


def _add_style(commands: Commands, menu: QMenu, bar: StyleBar) -> None:
    add = partial(commands.add, menu)
    add(
        "style.preview",
        "Style preview",
        bar.toggle,
        "S",
        symbol="style",
        checked=lambda: bool(commands.session.style.styles),
    )
    add("style.next", "Next style", partial(bar.next_style, second=False), "Shift+S")
    add("style.next_second", "Next second style", partial(bar.next_style, second=True), "Ctrl+Shift+S")
    add("style.stronger", "Stronger style", partial(bar.strengthen, 0.1), ".")
    add("style.weaker", "Weaker style", partial(bar.strengthen, -0.1), ",")
    add("style.more_second", "More of the second style", partial(bar.remix, 0.1), "Ctrl+.")
    add("style.more_first", "More of the first style", partial(bar.remix, -0.1), "Ctrl+,")
