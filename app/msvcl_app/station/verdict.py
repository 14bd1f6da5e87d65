"""What the analysis says of the whole exam, in words. An empty result never reads as normal."""

from collections import defaultdict

from msvcl_app.reading.lesions import lesions_of
from msvcl_app.reading.outcome import Outcome
from msvcl_app.reading.values import Reading
from msvcl_app.reading.wording import counted, density_words, model_words
from msvcl_app.station.session import Session
from msvcl_core.analysis.manifest import Manifest
from msvcl_core.exam.findings import Status


def headline(session: Session) -> str:
    outcome = session.outcome()
    if outcome in (Outcome.NOT_RUN, Outcome.RUNNING, Outcome.FAILED):
        return {Outcome.NOT_RUN: "Not analysed", Outcome.RUNNING: "Analysing…"}.get(
            outcome, "Could not be analysed"
        )
    count = len(lesions_of(Reading(), session.result, session.threshold))
    marked = "no mass marked" if count == 0 else "1 mass marked" if count == 1 else f"{count} masses marked"
    said = marked if session.revealed else "marks held back"
    return f"Partly analysed: {said}" if outcome is Outcome.PARTLY else f"AI: {said}"


def trouble(session: Session, model_problem: str | None) -> str:
    """Why images were not analysed, with those that share a reason together."""
    if session.outcome() is Outcome.NOT_RUN:
        return model_problem or ""
    labels: dict[str, list[str]] = defaultdict(list)
    for found in session.result.images if session.result and not session.running else ():
        if found.reason and found.uid in session.images:
            labels[found.reason].append(session.images[found.uid].label)
    lines = [f"{', '.join(dict.fromkeys(names))}: {reason}" for reason, names in labels.items()]
    return "\n".join(
        lines if len(lines) <= 3 else [*lines[:2], f"And {counted(len(lines) - 2, 'more reason')}."]
    )


def worth_retrying(session: Session) -> bool:
    failed = session.result and any(found.status is Status.FAILED for found in session.result.images)
    return bool(failed) and not session.running


def density(session: Session) -> str:
    found = session.shown_result.density if session.shown_result else None
    return f"AI density {density_words(found.category)}" if found else ""


def provenance(session: Session, manifest: Manifest | None) -> str:
    """`manifest` is that of the result's model, if that model is still the active one."""
    if session.model is None:
        return ""
    text = f"Model {model_words(session.model)}."
    if manifest is None:
        return f"{text} This reading keeps the results of that earlier model."
    vendors = {image.vendor for image in session.images.values()}
    evaluated = "" not in vendors and vendors <= set(manifest.evaluated_on)
    return f"{text} {'Evaluated' if evaluated else 'Not evaluated'} on this vendor."
