"""What an export says, in the words that its three objects share."""

from dataclasses import dataclass, field
from functools import cached_property

from msvcl_app.reading.identity import Patient
from msvcl_app.reading.lesions import lesions_of
from msvcl_app.reading.location import locate
from msvcl_app.reading.outcome import of_readable
from msvcl_app.reading.report import finding_sentence, signed_by
from msvcl_app.reading.values import Lesion, Reading, ReadingState, Verdict
from msvcl_app.reading.wording import (
    INTENDED_USE,
    MASSES_ONLY,
    SUGGESTIONS,
    density_words,
    model_words,
    suspicion_sentences,
)
from msvcl_core.exam.findings import DensityCategory, ExamResult, Status
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageInfo, Side, View
from msvcl_core.exam.scores import score_exam


@dataclass(frozen=True)
class Statement:
    images: tuple[ImageInfo, ...]
    result: ExamResult  # one entry for each of `images`
    lesions: tuple[Lesion, ...]
    reading: Reading = field(default_factory=Reading)

    @classmethod
    def of_model(cls, exam: Exam, result: ExamResult) -> "Statement":
        """What the model alone says. A raw twin is no part of it, so it does not make the exam partial."""
        result = of_readable(exam, result)
        return cls(exam.readable, result, tuple(lesions_of(Reading(), result)))

    @property
    def title(self) -> str:
        return ", ".join(Patient.of(self.images[0], hidden=False).heading)

    @property
    def reviewed(self) -> bool:
        return self.reading.state is not ReadingState.UNREAD

    @property
    def drawn(self) -> tuple[Lesion, ...]:
        return tuple(lesion for lesion in self.lesions if lesion.verdict is not Verdict.REJECTED)

    @property
    def density(self) -> DensityCategory | None:
        found = self.result.density
        return self.reading.conclusion.density or (found.category if found else None)

    @cached_property
    def failures(self) -> dict[str, str]:
        """Why images were not analysed, by their `uid`."""
        return {i.uid: i.reason or "" for i in self.result.images if i.status is not Status.ANALYSED}

    def overview(self) -> list[str]:
        model, conclusion = self.result.model, self.reading.conclusion
        lines = [INTENDED_USE, self._review()]
        if conclusion.assessment:
            lines.append(f"The reader's assessment: BI-RADS {conclusion.assessment}.")
        if self.density:
            who = "chosen by the reader" if conclusion.density else "suggested by the model"
            lines.append(f"Density {density_words(self.density)}: {who}.")
        dense = any(each and each.dense for each in (self.density, self.result.density))
        if suspicion := suspicion_sentences(score_exam(self.result), dense):
            lines.append(suspicion)
        lines += [
            f"{image.label} could not be analysed: {self.failures[image.uid]}"
            for image in self.images
            if image.uid in self.failures
        ]
        here = {(image.side, image.view) for image in self.images}
        if absent := [
            side + view for view in (View.CC, View.MLO) for side in Side if (side, view) not in here
        ]:
            lines.append(f"These results cover no image labelled {' or '.join(absent)}.")
        if not self.drawn and len(self.failures) < len(self.images):
            lines.append("No mass marked" + (" in the other images." if self.failures else "."))
        return [*lines, f"Model {model_words(model)}. {MASSES_ONLY}"]

    def sentence(self, lesion: Lesion) -> str:
        location = locate(lesion, {image.uid: image for image in self.images}, self.result)
        reader = f"the reader ({lesion.reviewed.reader})" if lesion.reviewed else "the reader"
        verdict = {
            Verdict.SUGGESTED: "Suggested by the model only, and not reviewed.",
            Verdict.CONFIRMED: f"{'Marked' if lesion.score is None else 'Confirmed'} by {reader}.",
            Verdict.REJECTED: f"Rejected by {reader}.",
        }[lesion.verdict]
        rating = lesion.suggestion
        suggestion = (
            f" AI suggestion: BI-RADS {rating.birads}, {SUGGESTIONS[rating.birads]}." if rating else ""
        )
        return f"{finding_sentence(lesion, location)} {verdict}{suggestion}"

    def _review(self) -> str:
        if self.reading.state is ReadingState.SIGNED:
            return signed_by(self.reading.signatures[-1])
        return "The reading is not signed." if self.reviewed else "No reader has reviewed these results."


def caption(lesion: Lesion) -> str:
    """What stands beside a mark."""
    if lesion.verdict is Verdict.CONFIRMED:
        return f"{lesion.number} confirmed" + (f", BI-RADS {lesion.category}" if lesion.category else "")
    return f"{lesion.number} AI only" + (f", BI-RADS {lesion.suggestion.birads}" if lesion.suggestion else "")
