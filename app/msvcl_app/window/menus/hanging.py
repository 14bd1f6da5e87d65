"""The Hanging menu: which images are on screen."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtWidgets import QWidget

from msvcl_app.display.hanging import WITH_PRIOR, Hanging
from msvcl_app.reading.identity import Patient
from msvcl_app.station.stepping import step
from msvcl_app.station.viewing import image_in
from msvcl_app.window.commands import Commands, Option
from msvcl_app.window.dialogs.position import ask_position
from msvcl_app.window.parts import confirm
from msvcl_core.errors import UserError
from msvcl_core.exam.grouping import Exam, PatientMatch

NO_PRIOR = "No earlier exam of this patient is in the worklist. Open its folder too."
_HANGINGS = {
    Hanging.OVERVIEW: ("1", "overview", ""),
    Hanging.CC: ("2", "", "CC"),
    Hanging.MLO: ("3", "", "MLO"),
    Hanging.RIGHT: ("4", "", "R"),
    Hanging.LEFT: ("5", "", "L"),
    Hanging.SINGLE: ("6", "single", ""),
}


def add_hanging_menu(commands: Commands, parent: QWidget) -> None:
    menu = commands.add_menu("H&anging")
    add = partial(commands.add, menu)

    def advance(by: int) -> None:
        if step(commands.session.view, by):
            commands.notify("That was the last step. Enter opens the report, and N the next exam.")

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

    add("hanging.next_step", "&Next step", partial(advance, 1), "Space", symbol="step")
    add(
        "hanging.previous_step",
        "&Previous step",
        partial(advance, -1),
        "Backspace Shift+Space",
        symbol="back",
    )
    menu.addSeparator()
    for hanging, (key, symbol, short) in _HANGINGS.items():
        add(
            f"hanging.{hanging.name.lower()}",
            hanging,
            partial(hang, hanging),
            key,
            symbol=symbol,
            checked=partial(is_hung, hanging),
        ).setIconText(short)
    add(
        "hanging.with_prior",
        "With prior",
        partial(_with_prior, commands, parent),
        "7",
        symbol="prior",
        checked=partial(is_hung, *WITH_PRIOR),
    )
    commands.add_list(menu, "hanging.priors", "&Choose prior", partial(_priors, commands, parent), NO_PRIOR)
    commands.add_list(menu, "hanging.images", "All &images", images)
    menu.addSeparator()
    add("hanging.next_view", "Next acti&ve view", lambda: commands.session.view.activate(), "V")
    add("hanging.next_repeat", "Next r&epeat", lambda: commands.session.view.next_repeat(), "E")
    add("hanging.next_slice", "Next slice", lambda: commands.session.view.scroll(1), "Ctrl+PgDown")
    add("hanging.previous_slice", "Previous slice", lambda: commands.session.view.scroll(-1), "Ctrl+PgUp")
    add(
        "hanging.set_position",
        "Set side and vie&w…",
        lambda: ask_position(parent, commands.station, image_in(commands.session.view.active)),
    )
    menu.addSeparator()
    commands.add_setting(menu, "Across &two monitors", "two_monitors")


def _priors(commands: Commands, parent: QWidget) -> Iterator[Option]:
    chosen = commands.session.view.hanger.prior
    for number, (exam, match) in enumerate(commands.station.priors(), 1):
        taken = Patient.of(exam.images[0], commands.station.settings.hide_identity).taken or f"Prior {number}"
        doubt = " (details differ)" if match is PatientMatch.CONFLICT else ""
        yield Option(taken + doubt, partial(_compare, commands, parent, exam, match), exam == chosen)


def _with_prior(commands: Commands, parent: QWidget) -> None:
    """The newest prior, unless one is chosen. Again swaps CC and MLO."""
    view = commands.session.view
    if offered := [each for each in WITH_PRIOR if each in view.hanger.offered()]:
        view.hang(next((each for each in offered if each is not view.hanging), offered[0]))
    elif priors := commands.station.priors():
        _compare(commands, parent, *min(priors, key=lambda prior: prior[1] is PatientMatch.CONFLICT))
    else:
        raise UserError(NO_PRIOR)


def _compare(commands: Commands, parent: QWidget, prior: Exam, match: PatientMatch) -> None:
    session = commands.session
    if match is PatientMatch.CONFLICT:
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
        if not confirm(parent, "Is this the same person?", text, "&Same person"):
            return
    session.view.compare_with(prior)
