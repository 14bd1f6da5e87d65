"""What the analysis says of the whole exam, in words. An empty result never reads as normal."""

from collections import defaultdict

from msvcl_app.reading.analysis_state import AnalysisState, is_early, marked_in
from msvcl_app.reading.marked import exam_words, search_words
from msvcl_app.reading.wording import counted, density_words, low_band_caution, model_words, suspicion_words
from msvcl_app.station.session import Session
from msvcl_core.analysis.manifest import Manifest, OperatingPoint
from msvcl_core.exam.findings import Status
from msvcl_core.exam.scores import ExamScore, score_exam


def headline(session: Session) -> str:
    state, result = session.analysis_state(), session.result
    if state is AnalysisState.RUNNING:
        return "Searching for calcifications…" if is_early(result) else "Analysing…"
    if result is None or state is AnalysisState.FAILED:
        return "Could not be analysed" if result else "Not analysed"
    said = exam_words(marked_in(result.images, session.threshold)) if session.revealed else "marks held back"
    return f"Partly analysed: {said}" if state is AnalysisState.PARTLY else f"AI: {said}"


def trouble(session: Session, model_problem: str | None) -> str:
    """Why images were not analysed, with those that share a reason together."""
    if session.analysis_state() is AnalysisState.NOT_RUN:
        return model_problem or ""
    labels: dict[str, list[str]] = defaultdict(list)
    for found in session.result.images if session.result and not session.running else ():
        if found.reason and found.image_id in session.images:
            labels[found.reason].append(session.images[found.image_id].label)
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


def suspicion(session: Session) -> str:
    words = suspicion_words(_scored(session))
    return f"AI suspicion {words}" if words else ""


def caution(session: Session) -> str:
    """Dense by the model's word or by the reader's."""
    found, chosen = session.result and session.result.density, session.draft.conclusion.density
    return low_band_caution(_scored(session).band, any(each and each.dense for each in (found, chosen)))


def band_shares(session: Session, manifest: Manifest | None) -> str:
    band = _scored(session).band
    if not (band and manifest and (share := manifest.band_shares.get(band))):
        return ""
    shares = f"{share.normals:.0%} of normal exams and {share.cancers:.0%} of cancers"
    return f"In validation, {shares} scored {band}."


def threshold_figures(point: OperatingPoint) -> str:
    """An older model, or one with few validation images, has only its figures of masses."""
    marks = (
        f"{point.false_per_image:.2f} false marks per image"
        if point.marks_per_normal_image is None
        else f"{point.marks_per_normal_image:.2f} marks per normal image"
    )
    found = (
        f"{point.sensitivity:.0%} of masses found"
        if point.cancers_found is None
        else f"{point.cancers_found:.0%} of cancers found in either view"
    )
    unmeasured = " Not measured on normal images." if point.marks_per_normal_image is None else ""
    return f"{marks}, and {found}, in validation.{unmeasured}"


def _scored(session: Session) -> ExamScore:
    result = session.shown_result
    return score_exam(result) if result and not session.running else ExamScore(None, None, {})


def provenance(session: Session, manifest: Manifest | None) -> str:
    """`manifest` is that of the result's model, if that model is still the active one."""
    if session.model is None:
        return ""
    scope = search_words(session.result, session.images.values())
    text = f"{scope} Model {model_words(session.model)}.".lstrip()
    if manifest is None:
        return f"{text} This reading keeps the results of that earlier model."
    vendors = {image.vendor for image in session.images.values()}
    evaluated = "" not in vendors and vendors <= set(manifest.evaluated_on)
    if not evaluated:
        return f"{text} Not evaluated on this vendor."
    return f"{text} Evaluated on this vendor{', for masses only' if manifest.calcifications else ''}."
