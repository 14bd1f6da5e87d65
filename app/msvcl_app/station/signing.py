"""The reader's conclusion, the checks before signing, the signature, and addenda."""

from dataclasses import fields, replace
from operator import call
from uuid import uuid4

from msvcl_app.reading import report
from msvcl_app.reading.analysis_state import AnalysisState, is_early
from msvcl_app.reading.draft import Conclusion
from msvcl_app.reading.lesion import Category, Lesion, Verdict
from msvcl_app.reading.signed import Reading, ReadingState, SignedReading, Snapshot
from msvcl_app.reading.wording import RECOMMENDATIONS, counted
from msvcl_app.station.exporting import Wait, attaching
from msvcl_app.station.session import Session
from msvcl_core.errors import UserError

OnScreen = tuple[str, list[Lesion]]


def conclude(session: Session, conclusion: Conclusion) -> None:
    if session.reading.sealed:
        raise UserError("This reading is signed. Start an addendum to change it.")
    try:
        session.reading.conclude(conclusion)
    finally:
        session.events.conclusion.emit()


def assess(session: Session, assessment: Category) -> None:
    """The usual recommendation follows, unless the reader has chosen or written another."""
    now = session.draft.conclusion
    own = now.recommendation not in ("", RECOMMENDATIONS[now.assessment] if now.assessment else "")
    recommendation = now.recommendation if own else RECOMMENDATIONS[assessment]
    conclude(session, replace(now, assessment=assessment, recommendation=recommendation))


def drafted_findings(session: Session) -> str:
    return report.drafted_findings(session.snapshot())


def reword(session: Session, text: str | None) -> None:
    """None goes back to the drafted wording."""
    now, fresh = session.draft.conclusion, drafted_findings(session)
    if text is None or text == fresh:
        conclude(session, replace(now, text=None, drafted=""))
    else:
        conclude(session, replace(now, text=text, drafted=fresh if now.text is None else now.drafted))


def text_is_stale(session: Session) -> bool:
    conclusion = session.draft.conclusion
    return conclusion.text is not None and conclusion.drafted != drafted_findings(session)


def report_text(session: Session) -> str:
    draft = None if session.reading.sealed else session.snapshot()
    return report.full_text(session.reading.signed, draft, session.settings.hide_identity)


def other_reports(session: Session) -> str:
    def text(reading: Reading) -> str:
        draft, final = reading.draft, reading.state is ReadingState.SIGNED
        unsigned = None if final else Snapshot.of(draft, draft.images, None)
        return report.full_text(reading.signed, unsigned, session.settings.hide_identity)

    return "\n\n\n".join(map(text, session.reading.others))


def require_complete(session: Session) -> None:
    session.require_original()
    if session.reading.sealed:
        raise UserError("This reading is already signed.")
    if is_early(session.result):
        raise UserError("The model is still searching for calcifications. Sign again in a moment.")
    chosen = session.draft.conclusion
    needed = {
        "an assessment": chosen.assessment,
        "a density": chosen.density,
        "a recommendation": chosen.recommendation.strip(),
        "your name": session.settings.reader.strip(),
        "the reason for the addendum": not session.draft.amending or chosen.addendum.strip(),
    }
    if missing := [name for name, value in needed.items() if not value]:
        raise UserError(f"Before signing, give {', '.join(missing)}.")
    for finding in session.draft.findings:
        if not any(mark.image in session.images for mark in finding.marks):
            raise UserError(
                f"Finding {finding.number} is marked only on an image that is not open, or was replaced. "
                "Open that image, or remove the finding, before signing."
            )


def doubts(session: Session) -> list[str]:
    """What the reader should know before signing. None of it forbids signing."""
    draft, found = session.draft, []
    if session.unseen:
        found.append(f"Not seen yet: {session.names(session.unseen)}.")
    if session.revealed and session.analysis_state() is AnalysisState.RUNNING:
        found.append("The analysis is still running.")
    if unreviewed := sum(lesion.verdict is Verdict.SUGGESTED for lesion in session.lesions):
        found.append(
            f"{counted(unreviewed, 'suggestion')} neither accepted nor rejected, and so not reported."
        )
    for finding in draft.findings:
        images = [session.images.get(mark.image) for mark in finding.marks]
        if None in images:
            found.append(f"Finding {finding.number} is marked on an image that is not open, or was replaced.")
        elif len({image.side for image in images if image}) > 1:
            found.append(f"Finding {finding.number} links marks in two breasts.")
    found += _doubts_of_the_record(session)
    if text_is_stale(session):
        found.append("The findings have changed since you edited their text.")
    assessment = draft.conclusion.assessment
    highest = max((lesion.category[0] for lesion in draft.findings if lesion.category), default="0")
    if assessment and assessment is not Category.C0 and assessment[0] < highest:
        found.append(f"The assessment, {assessment}, is lower than a finding's category, {highest}.")
    elif assessment is Category.C1 and draft.findings:
        found.append("The assessment is negative, but there are confirmed findings.")
    return found


def _doubts_of_the_record(session: Session) -> list[str]:
    reading, found = session.reading, []
    if reading.others:
        found.append("This exam has another reading. The bar above the images shows it.")
    if absent := ", ".join(image.label for image in reading.changes.absent):
        found.append(f"This signature will not cover {absent}, not open now.")
    dropped = reading.pathology.lesions.keys() - {finding.id for finding in session.draft.findings}
    found += [
        f"Finding {finding.number} has pathology, which goes with it. Enter it anew for its replacement."
        for finding in (reading.signed[-1].findings if reading.signed else ())
        if finding.id in dropped
    ]
    return found


def on_screen(session: Session) -> OnScreen:
    return report.body(session.snapshot(), session.draft.amending), session.lesions


def sign(session: Session, agreed_to: OnScreen, wait: Wait = call) -> None:
    """`agreed_to` is what was on screen when the reader asked to sign. A result can arrive meanwhile."""
    _require_unchanged(session, agreed_to)
    reading, snapshot = session.reading, session.snapshot()
    attachments, digests = wait(attaching(session, snapshot))
    _require_unchanged(session, agreed_to)
    signed = SignedReading(
        **{field.name: getattr(snapshot, field.name) for field in fields(Snapshot)},
        id=uuid4().hex,
        reading=reading.id,
        supersedes=reading.signed[-1].id if reading.signed else None,
        stamp=session.stamp(),
        report=agreed_to[0],
        pixel_digests=digests,
    )
    reading.sign(signed, attachments)
    session.refresh()


def _require_unchanged(session: Session, agreed_to: OnScreen) -> None:
    require_complete(session)
    if on_screen(session) != agreed_to:
        raise UserError("The findings changed while you were signing. Look at them, then sign again.")


def start_addendum(session: Session) -> None:
    if not session.reading.sealed:
        raise UserError("Only a signed reading takes an addendum.")
    session.reading.start_addendum()
    session.refresh()


def discard_addendum(session: Session) -> None:
    if session.reading.state is not ReadingState.AMENDING:
        raise UserError("No addendum is open.")
    session.reading.discard_addendum()
    session.select(None)
    session.refresh()
