"""The reader's conclusion, the checks before signing, and addenda."""

from dataclasses import replace

from msvcl_app.reading import report
from msvcl_app.reading.identity import Patient
from msvcl_app.reading.outcome import Outcome
from msvcl_app.reading.values import Category, Conclusion, ReadingState, Signature, Verdict
from msvcl_app.reading.wording import RECOMMENDATIONS, counted
from msvcl_app.station.session import Session
from msvcl_core.errors import UserError


def conclude(session: Session, conclusion: Conclusion) -> None:
    if session.reading.state is ReadingState.SIGNED:
        raise UserError("This reading is signed. Start an addendum to change it.")
    session.save(replace(session.reading, conclusion=conclusion))
    session.events.conclusion.emit()


def assess(session: Session, assessment: Category) -> None:
    """The usual recommendation follows, unless the reader has chosen or written another."""
    now = session.reading.conclusion
    own = now.recommendation not in ("", RECOMMENDATIONS[now.assessment] if now.assessment else "")
    recommendation = now.recommendation if own else RECOMMENDATIONS[assessment]
    conclude(session, replace(now, assessment=assessment, recommendation=recommendation))


def draft(session: Session) -> str:
    return report.draft_findings(session.reading, session.images, session.result)


def reword(session: Session, text: str | None) -> None:
    """None goes back to the draft."""
    now, fresh = session.reading.conclusion, draft(session)
    if text is None or text == fresh:
        conclude(session, replace(now, text=None, drafted=""))
    else:
        conclude(session, replace(now, text=text, drafted=fresh if now.text is None else now.drafted))


def text_is_stale(session: Session) -> bool:
    conclusion = session.reading.conclusion
    return conclusion.text is not None and conclusion.drafted != draft(session)


def report_text(session: Session) -> str:
    patient = Patient.of(session.exam.images[0], session.settings.hide_identity)
    return report.full_text(session.reading, patient, session.images, session.result)


def require_complete(session: Session) -> None:
    session.require_original()
    reading = session.reading
    if reading.state is ReadingState.SIGNED:
        raise UserError("This reading is already signed.")
    needed = {
        "an assessment": reading.conclusion.assessment,
        "a density": reading.conclusion.density,
        "a recommendation": reading.conclusion.recommendation.strip(),
        "your name": session.settings.reader.strip(),
        "the reason for the addendum": not reading.amending or reading.conclusion.addendum.strip(),
    }
    if missing := [name for name, value in needed.items() if not value]:
        raise UserError(f"Before signing, give {', '.join(missing)}.")


def doubts(session: Session) -> list[str]:
    """What the reader should know before signing. None of it forbids signing."""
    reading, found = session.reading, []
    if session.unseen:
        found.append(f"Not seen yet: {session.names(session.unseen)}.")
    if session.revealed and session.outcome() is Outcome.RUNNING:
        found.append("The analysis is still running.")
    if unreviewed := sum(lesion.verdict is Verdict.SUGGESTED for lesion in session.lesions):
        found.append(
            f"{counted(unreviewed, 'suggestion')} neither accepted nor rejected, and so not reported."
        )
    if text_is_stale(session):
        found.append("The findings have changed since you edited their text.")
    assessment = reading.conclusion.assessment
    highest = max((lesion.category[0] for lesion in reading.confirmed if lesion.category), default="0")
    if assessment and assessment is not Category.C0 and assessment[0] < highest:
        found.append(f"The assessment, {assessment}, is lower than a finding's category, {highest}.")
    elif assessment is Category.C1 and reading.confirmed:
        found.append("The assessment is negative, but there are confirmed findings.")
    return found


def sign(session: Session) -> None:
    require_complete(session)
    reading = session.with_model(session.reading)
    signature = Signature(
        stamp=session.stamp(),
        marks_seen=reading.marks_seen,
        model=reading.model,
        images=frozenset(session.images),
        report=report.body(reading, session.images, session.result),
        lesions=reading.lesions,
        conclusion=reading.conclusion,
    )
    session.save(replace(reading, signatures=(*reading.signatures, signature), amending=False))
    session.refresh()


def start_addendum(session: Session) -> None:
    reading = session.reading
    if reading.state is not ReadingState.SIGNED:
        raise UserError("Only a signed reading takes an addendum.")
    session.save(replace(reading, amending=True, conclusion=replace(reading.conclusion, addendum="")))
    session.refresh()


def discard_addendum(session: Session) -> None:
    reading = session.reading
    signed = reading.signatures[-1]
    session.save(replace(reading, amending=False, lesions=signed.lesions, conclusion=signed.conclusion))
    session.select(None)
    session.refresh()
