"""What leaves the window for the open exam: its last signature, or else the draft as it is on screen.

The encoders are imported on first use, so that they do not delay the first picture.
"""

from collections.abc import Callable
from operator import call
from pathlib import Path
from typing import NamedTuple

from msvcl_app.reading.attachments import Attached, Attachments, KeyPicture
from msvcl_app.reading.signed import Snapshot
from msvcl_app.reading.wording import counted
from msvcl_app.station.session import Session
from msvcl_core.errors import UserError

Wait = Callable[[Callable[[], Attached]], Attached]  # runs slow work, and returns its result


class Outgoing(NamedTuple):
    snapshot: Snapshot
    attachments: Attachments | None  # None where they must still be taken from the files


def results_of(session: Session) -> Outgoing:
    session.require_original()
    reading = session.reading
    if reading.outdated:
        raise UserError(f"Since signing, {reading.changes.words}. Sign an addendum first.")
    if not reading.sealed and (session.result is None or session.running):
        raise UserError("This exam has no analysis yet, so there are no results to export.")
    outgoing = _outgoing(session)
    if outgoing.snapshot.result and not session.revealed:
        raise UserError("The model's marks are held back. Show them first, as the results include them.")
    return outgoing


def attaching(session: Session, snapshot: Snapshot) -> Callable[[], Attached]:
    """The slow part, which may run on another thread. It takes the pictures that are on screen now."""
    on_screen = {image: session.view.decoded(image) for image in snapshot.images}

    def work() -> Attached:
        from msvcl_app.export.attaching import attach

        return attach(snapshot, on_screen.get)

    return work


def key_pictures_of(session: Session, wait: Wait = call) -> tuple[KeyPicture, ...]:
    snapshot, attachments = _outgoing(session)
    return (attachments or wait(attaching(session, snapshot))[0]).key_pictures


def export_to_folder(outgoing: Outgoing, folder: Path) -> str:
    """Slow. Returns what to tell the reader."""
    from msvcl_app.export.objects import write_results

    written = write_results(outgoing.snapshot, folder, outgoing.attachments)
    return f"Wrote {counted(len(written), 'DICOM file')} to {folder}."


def _outgoing(session: Session) -> Outgoing:
    store, signed = session.reading.store, session.reading.sealed
    if signed is None:
        return Outgoing(session.snapshot(), None)
    return Outgoing(store.with_present_files(signed), store.attachments(signed))
