"""How the workstation tells its widgets that something changed."""

from collections.abc import Callable

from psygnal import EmitLoopError, Signal

from msvcl_core.errors import UserError


class Events:
    """What follows the open exam. One set lasts the workstation's whole life, so widgets subscribe once.

    Settings and tools outlive an exam, so their fields are subscribed to directly: `settings.events.linked`.
    """

    opened = Signal()  # another exam, or none
    findings = Signal()  # lesions, selection, analysis state, signatures
    selected = Signal()
    conclusion = Signal()
    hung = Signal()  # other images are on screen, or a display option changed
    moved = Signal()  # zoom, pan or tone
    loaded = Signal()  # a picture was decoded
    style = Signal()
    worklist = Signal()
    model = Signal()  # another one is in use
    notice = Signal(str)

    def attempt(self, action: Callable[[], object]) -> None:
        """Runs what the reader asked for. If it is refused, they are told why."""
        try:
            action()
        except (UserError, EmitLoopError) as error:
            if not isinstance(refusal := original(error), UserError):
                raise
            self.notice.emit(str(refusal))


def original(error: BaseException) -> BaseException:
    """psygnal wraps what a listener raises."""
    return error.__cause__ or error if isinstance(error, EmitLoopError) else error
