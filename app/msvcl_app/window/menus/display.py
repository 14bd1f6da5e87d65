"""The Display menu: zoom, tone, tools and the window's own layout."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt

from msvcl_app.station.viewing import Viewing
from msvcl_app.window.commands import Option
from msvcl_app.window.dialogs.screen import CalibrationDialog, PatternDialog
from msvcl_app.window.pointer import Tool

if TYPE_CHECKING:
    from msvcl_app.window.main import MainWindow

DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, -1), "Down": (0, 1)}
KEY_ZOOM, KEY_PAN, KEY_TONE = 1.25, 0.15, 0.05


def add_display_menu(window: "MainWindow") -> None:
    commands, station = window.commands, window.station
    menu = commands.menu("&Display")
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
            window.notify(f"Window: {option.text}")

    add("&Reset the view", lambda: view().reset(), "0 Home", symbol="reset")
    add("&Actual pixels", lambda: view().actual_pixels(), "Z").setIconText("1:1")
    add("&True size", lambda: view().true_size(), "T")
    moves = menu.addMenu("&Zoom, pan and tone")
    commands.add(moves, "Zoom in", lambda: view().zoom(KEY_ZOOM), "+ =")
    commands.add(moves, "Zoom out", lambda: view().zoom(1 / KEY_ZOOM), "-")
    for key, way in DIRECTIONS.items():
        commands.add(moves, f"Look {key.lower()}", partial(pan, *way), key)
    for (key, way), text in zip(DIRECTIONS.items(), ("Softer", "Harder", "Brighter", "Darker"), strict=True):
        commands.add(moves, text, partial(retone, *way), f"Ctrl+{key}")
    commands.add_setting(menu, "&Link views in mirror", "linked", "Y", "linked")
    menu.addSeparator()
    add("&Invert", lambda: view().toggle_invert(), "I", symbol="invert", checked=lambda: view().inverted)
    commands.add_list(menu, "Stored &windows", windows, "The image is not shown")
    add("Next stored window", next_window, "G")
    _add_tools(window)
    _add_style(window)
    menu.addSeparator()
    commands.add_setting(menu, "Worklist", "show_worklist", "W", "worklist")
    commands.add_setting(menu, "Findings and report", "show_panel", "F", "panel")
    commands.add_setting(menu, "&Hide patient identity", "hide_identity", "Ctrl+I")
    add = partial(add, needs_exam=False)
    full = Qt.WindowState.WindowFullScreen
    add(
        "&Full screen",
        lambda: window.setWindowState(window.windowState() ^ full),
        "F11",
        checked=window.isFullScreen,
    )
    add("&Calibrate true size…", lambda: CalibrationDialog(window, station).open())
    add("Test &pattern", lambda: PatternDialog(window).showFullScreen())


def _add_tools(window: "MainWindow") -> None:
    commands = window.commands
    menu = commands.menu("Display").addMenu("T&ools")

    def is_in_hand(tool: Tool) -> bool:
        return window.monitors.tools.tool is tool

    commands.add(
        menu,
        "Select and pan",
        window.back_to_images,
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
            text,
            partial(window.toggle_tool, tool),
            key,
            symbol=symbol,
            checked=partial(is_in_hand, tool),
        )


def _add_style(window: "MainWindow") -> None:
    commands, bar = window.commands, window.style_bar
    add = partial(commands.add, commands.menu("Display").addMenu("&Style preview"))
    add("Style preview", bar.toggle, "S", symbol="style", checked=lambda: bool(commands.session.style.styles))
    add("Next style", partial(bar.next_style, second=False), "Shift+S")
    add("Next second style", partial(bar.next_style, second=True), "Ctrl+Shift+S")
    add("Stronger style", partial(bar.strengthen, 0.1), ".")
    add("Weaker style", partial(bar.strengthen, -0.1), ",")
    add("More of the second style", partial(bar.remix, 0.1), "Ctrl+.")
    add("More of the first style", partial(bar.remix, -0.1), "Ctrl+,")
