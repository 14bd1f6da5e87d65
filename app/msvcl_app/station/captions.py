"""The text that goes with each pane and each mark."""

from enum import Enum, auto
from typing import NamedTuple

from msvcl_app.display.layout import Pane
from msvcl_app.privacy import discreet
from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_app.reading.calcifications import speck_words
from msvcl_app.reading.identity import Patient
from msvcl_app.reading.lesion import Lesion, Mark, Verdict
from msvcl_app.reading.location import result_for, size_text
from msvcl_app.reading.marked import image_words, unsearched_words
from msvcl_app.reading.wording import SYNTHETIC
from msvcl_app.station.session import Session
from msvcl_core.analysis.manifest import Manifest
from msvcl_core.exam.findings import FindingKind, Restyled
from msvcl_core.exam.image import ImageInfo


class Role(Enum):
    TITLE = auto()
    BADGE = auto()  # a fact that changes how the image may be read
    ALERT = auto()
    PLAIN = auto()
    QUIET = auto()


class Run(NamedTuple):
    text: str
    role: Role = Role.PLAIN
    state: AnalysisState | None = None  # drawn as its symbol
    starts_line: bool = False


def caption(session: Session, pane: Pane) -> list[Run]:
    """Which view, what is special about it, and whose it is."""
    slot, image = pane.slot, pane.slot.image
    if image is None:
        return [
            Run(f"{slot.side}{slot.view}", Role.TITLE),
            *([Run("PRIOR", Role.BADGE)] if slot.prior else []),
        ]
    patient = Patient.of(image, session.settings.hide_identity)
    picture = session.view.picture(pane)
    badges = [
        slot.prior and f"PRIOR {patient.taken}".strip(),
        slot.repeat[1] > 1 and f"{slot.repeat[0]} of {slot.repeat[1]}",
        session.exam.is_corrected(image) and "CORRECTED",
        session.exam.disputed and not slot.prior and "PATIENT DETAILS DIFFER IN THIS STUDY",
        image.lossy and "LOSSY",
        image.phantom and "SYNTHETIC PHANTOM",
        image.frames > 1 and picture and f"Slice {picture.frame + 1} of {image.frames}",
        session.view.inverted and "INVERTED",
    ]
    return [
        Run(image.label, Role.TITLE),
        *([Run(SYNTHETIC, Role.ALERT)] if session.style.synthetic else []),
        *(Run(badge, Role.BADGE) for badge in badges if badge),
        Run(patient.name, starts_line=True),
        *(Run(text, Role.QUIET) for text in (patient.number, patient.taken) if text),
    ]


def notes(session: Session, pane: Pane, manifest: Manifest | None) -> list[Run]:
    image = pane.slot.image
    if image is None:
        return []
    view = session.view
    scale = view.viewport(pane).scale / view.full_resolution(pane)
    zoom = "1:1" if abs(scale - 1) < 1e-6 else f"Zoom {scale:.0%}"
    origin = Patient.of(image, session.settings.hide_identity).origin
    return [
        *([] if pane.slot.prior else _analysis(session, image)),
        *_style(session, image, manifest),
        Run(f"{zoom}, {view.tile[1]}" if view.tile else zoom, Role.QUIET),
        *(Run(text, Role.QUIET) for text in (*_window(session, pane), *origin)),
    ]


def gap_text(session: Session, pane: Pane) -> str:
    """What stands in a pane that has no picture."""
    slot = pane.slot
    if slot.image is None:
        return f"No {slot.side}{slot.view} in {'the prior' if slot.prior else 'this exam'}"
    problem = session.view.problem(pane)
    return f"This image cannot be shown.\n{discreet(problem, session.settings)}" if problem else "Loading…"


def mark_label(lesion: Lesion, mark: Mark, image: ImageInfo) -> list[str]:
    kind = "" if lesion.kind is FindingKind.MASS else lesion.kind.words
    if lesion.verdict is Verdict.FAINT:
        return list(filter(None, [f"faint · {size_text([(mark, image)])}", kind]))
    lines = [
        f"{lesion.number} · {size_text([(mark, image)])}",
        kind,
        speck_words([mark]),
        category_text(lesion),
    ]
    if len(lesion.marks) == 1:
        lines.append("one view only")
    if lesion.verdict is Verdict.REJECTED:
        lines.append("rejected")
    return list(filter(None, lines))


def category_text(lesion: Lesion) -> str:
    if lesion.category:
        return f"BI-RADS {lesion.category}"
    return f"AI BI-RADS {lesion.shown_rating.birads}" if lesion.shown_rating else ""


def _analysis(session: Session, image: ImageInfo) -> list[Run]:
    state, found = session.analysis_state(image), result_for(image.id, session.result)
    if state is AnalysisState.FAILED:
        return [
            Run("Could not be analysed", Role.PLAIN, state),
            Run(discreet((found and found.reason) or "", session.settings), Role.QUIET),
        ]
    if state in (AnalysisState.MARKED, AnalysisState.UNMARKED) and not session.revealed:
        return [Run("AI marks held back", Role.QUIET)]
    if found and not session.running:
        runs = [Run(f"AI: {image_words(found, session.threshold)}", Role.PLAIN, state)]
        if unsearched := unsearched_words(found):
            runs.append(Run(unsearched.capitalize(), Role.QUIET))
    else:
        runs = [Run("AI running…" if session.running else "AI not run", Role.PLAIN, state)]
    hidden = sum(bool(lesion.mark_in(image.id)) for lesion in session.standing) if session.marks_hidden else 0
    if hidden:
        runs.append(Run(f"{hidden} HIDDEN", Role.BADGE))
    if faint := sum(bool(lesion.mark_in(image.id)) for lesion in session.faint):
        runs.append(Run(f"{faint} faint", Role.QUIET))
    return runs


def _window(session: Session, pane: Pane) -> list[str]:
    """Nothing while the image has the window that it opened with."""
    if (picture := session.view.picture(pane)) is None:
        return []
    tone = session.view.tone(picture.info)
    window = tone.window_in(picture.pixels)
    if tone.dragged:
        return [f"C {window.centre:.0f}  W {window.width:.0f}"]
    return [] if window is picture.pixels.windows[0] else [window.name]


def _style(session: Session, image: ImageInfo, manifest: Manifest | None) -> list[Run]:
    if not (session.style.synthetic and manifest):
        return []
    generated = session.style.generated(image)
    if reason := next((made for made in generated if isinstance(made, str)), None):
        return [Run(f"Original shown: {discreet(reason, session.settings)}")]
    if session.style.holding_original:
        return [Run("Original shown")]
    if isinstance(generated[0], Restyled) and None not in generated:
        return [Run(f"Taken as {manifest.styles.get(generated[0].source, generated[0].source)}", Role.QUIET)]
    return [Run("Generating the style…")]
