"""The Hanging menu: which images are on screen."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from msvcl_app.display.hanging import WITH_PRIOR, Hanging
from msvcl_app.reading.identity import Patient
from msvcl_app.station.stepping import step
from msvcl_app.station.viewing import image_in
from msvcl_app.window.commands import Option
from msvcl_app.window.dialogs.position import ask_position
from msvcl_app.window.parts import confirm
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import Exam, Match

if TYPE_CHECKING:
    from msvcl_app.window.main import MainWindow

NO_PRIOR = "No earlier exam of this patient is in the worklist. Open its folder too."
_HANGINGS = {
    Hanging.OVERVIEW: ("1", "overview", ""),
    Hanging.CC: ("2", "", "CC"),
    Hanging.MLO: ("3", "", "MLO"),
    Hanging.RIGHT: ("4", "", "R"),
    Hanging.LEFT: ("5", "", "L"),
    Hanging.SINGLE: ("6", "single", ""),
}


def add_hanging_menu(window: "MainWindow") -> None:
    commands = window.commands
    menu = commands.menu("H&anging")
    add = partial(commands.add, menu)

    def advance(by: int) -> None:
        if step(commands.session.view, by):
            window.notify("That was the last step. Enter opens the report, and N the next exam.")

    def hang(hanging: Hanging) -> None:
        commands.session.view.hang(hanging)

    def is_hung(*hangings: Hanging) -> bool:
        return commands.session.view.hanging in hangings

    def images() -> Iterator[Option]:
        session = commands.session
        for image in session.exam.readable:
            time = f", {image.taken:%H:%M}" if image.taken else ""
            text = session.exam.name_of(image) + time + (" (not seen)" if image in session.unseen else "")
            yield Option(text, partial(session.view.hang, Hanging.SINGLE, image))

    add("&Next step", partial(advance, 1), "Space", symbol="step")
    add("&Previous step", partial(advance, -1), "Backspace Shift+Space", symbol="back")
    menu.addSeparator()
    for hanging, (key, symbol, short) in _HANGINGS.items():
        add(
            hanging, partial(hang, hanging), key, symbol=symbol, checked=partial(is_hung, hanging)
        ).setIconText(short)
    add(
        "With prior", partial(_with_prior, window), "7", symbol="prior", checked=partial(is_hung, *WITH_PRIOR)
    )
    commands.add_list(menu, "&Choose prior", partial(_priors, window), NO_PRIOR)
    commands.add_list(menu, "All &images", images)
    menu.addSeparator()
    add("Next acti&ve view", lambda: commands.session.view.activate(), "V")
    add("Next r&epeat", lambda: commands.session.view.next_repeat(), "E")
    add("Next slice", lambda: commands.session.view.scroll(1), "Ctrl+PgDown")
    add("Previous slice", lambda: commands.session.view.scroll(-1), "Ctrl+PgUp")
    add(
        "Set side and vie&w…",
        lambda: ask_position(window, window.station, image_in(commands.session.view.active)),
    )
    menu.addSeparator()
    commands.add_setting(menu, "Across &two monitors", "two_monitors")


def _priors(window: "MainWindow") -> Iterator[Option]:
    chosen = window.commands.session.view.hanger.prior
    for number, (exam, match) in enumerate(window.station.priors(), 1):
        taken = Patient.of(exam.images[0], window.station.settings.hide_identity).taken or f"Prior {number}"
        doubt = " (details differ)" if match is Match.CONFLICT else ""
        yield Option(taken + doubt, partial(_compare, window, exam, match), exam == chosen)


def _with_prior(window: "MainWindow") -> None:
    """The newest prior, unless one is chosen. Again swaps CC and MLO."""
    view = window.commands.session.view
    if offered := [each for each in WITH_PRIOR if each in view.hanger.offered()]:
        view.hang(next((each for each in offered if each is not view.hanging), offered[0]))
    elif priors := window.station.priors():
        _compare(window, *min(priors, key=lambda prior: prior[1] is Match.CONFLICT))
    else:
        raise UserError(NO_PRIOR)


def _compare(window: "MainWindow", prior: Exam, match: Match) -> None:
    session = window.commands.session
    if match is Match.CONFLICT:
        if session.settings.hide_identity:
            raise UserError("This prior's details differ. Show patient identity to check them.")
        now, then = (
            " · ".join(
                [
                    *Patient.of(exam.images[0], hidden=False).heading,
                    f"Issuer {exam.identity.issuer or 'none'}",
                ]
            )
            for exam in (session.exam, prior)
        )
        text = f"The patient ID is the same, but other details differ.\n\nCurrent: {now}\n\nPrior: {then}"
        if not confirm(window, "Is this the same person?", text, "&Same person"):
            return
    session.view.compare_with(prior)
