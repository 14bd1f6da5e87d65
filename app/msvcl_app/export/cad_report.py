"""The Mammography CAD SR (PS3.16 TID 4000)."""

from collections.abc import Collection, Sequence

import numpy as np
from pydicom import Dataset

from msvcl_app.export import words
from msvcl_app.export.study import Study, by_series
from msvcl_app.reading.calcifications import host_of
from msvcl_app.reading.lesion import GroupShape, Lesion, Mark, Verdict
from msvcl_app.reading.marked import can_search
from msvcl_app.reading.signed import Snapshot
from msvcl_app.reading.suggestions import proposal_of
from msvcl_core.dicom import classes, codes
from msvcl_core.dicom import content as sr
from msvcl_core.dicom.codes import Code
from msvcl_core.dicom.content import CONTAINS, CONTEXT, INFERRED, MODIFIER, PROPERTY, dataset
from msvcl_core.dicom.header import PRODUCT
from msvcl_core.exam.findings import FindingKind
from msvcl_core.exam.geometry import Point
from msvcl_core.exam.image import ImageId, ImageInfo
from msvcl_core.exam.scores import score_exam

Failures = dict[Code, Collection[ImageId]]  # for each algorithm, the images on which it gave no result
_LIBRARY = (1, 2)  # the Image Library's position: the root's second child
# What a lesion is called in one image, and across two.
_FINDINGS = {
    FindingKind.MASS: (codes.OPACITY, codes.MASS),
    FindingKind.CALCIFICATIONS: (codes.CALCIFICATION_CLUSTER, codes.CALCIFICATION_CLUSTER),
    FindingKind.DISTORTION: (codes.DISTORTION, codes.DISTORTION),
    FindingKind.ASYMMETRY: (codes.OPACITY, codes.FOCAL_ASYMMETRY),
    FindingKind.NODE: (codes.LYMPH_NODE, codes.LYMPH_NODE),
}


def cad_report(snapshot: Snapshot, study: Study) -> Dataset:
    report = study.new_object("report", classes.CAD_REPORT, "SR")
    library = [_library_entry(image, study.source(image.id)) for image in snapshot.images]
    tree = _Tree(snapshot)
    report.update(
        dataset(
            ContentDate=report.SeriesDate,
            ContentTime=report.SeriesTime,
            ReferencedPerformedProcedureStepSequence=[],
            PerformedProcedureCodeSequence=[],
            CompletionFlag="COMPLETE",
            VerificationFlag="UNVERIFIED",  # a signature covers the reader's report, not the model's output
            CurrentRequestedProcedureEvidenceSequence=_references(study.sources),
            ValueType="CONTAINER",
            ConceptNameCodeSequence=[codes.REPORT.item()],
            ContinuityOfContent="SEPARATE",
            ContentTemplateSequence=[dataset(MappingResource="DCMR", TemplateIdentifier="4000")],
            ContentSequence=[
                sr.code(MODIFIER, codes.LANGUAGE, codes.ENGLISH),
                sr.container(CONTAINS, codes.IMAGE_LIBRARY, library),
                tree.summary(study.correction),
                tree.work(codes.DETECTIONS, tree.detections),
                tree.work(codes.ANALYSES, {codes.COMPOSITION_ANALYSIS: snapshot.failures.keys()}),
            ],
        )
    )
    # All of them, since this archive may never have had the last.
    if replaced := [
        dataset(
            SOPClassUID=classes.CAD_REPORT,
            SOPInstanceUID=edition.uid("report"),
            SeriesInstanceUID=edition.uid("report series"),
            StudyInstanceUID=report.StudyInstanceUID,
        )
        for edition in study.earlier
    ]:
        report.PredecessorDocumentsSequence = _references(replaced)
    return report


def _references(objects: Sequence[Dataset]) -> list[Dataset]:
    series = by_series(objects, "ReferencedSOPSequence")
    return [dataset(StudyInstanceUID=objects[0].StudyInstanceUID, ReferencedSeriesSequence=series)]


def _library_entry(image: ImageInfo, source: Dataset) -> Dataset:
    context = []
    if image.side:
        context.append(sr.code(CONTEXT, codes.IMAGE_LATERALITY, codes.SIDES[image.side]))
    if image.view and image.view in codes.VIEWS:
        context.append(sr.code(CONTEXT, codes.IMAGE_VIEW, codes.VIEWS[image.view]))
    if image.axes and all(image.axes):
        context.append(sr.text(CONTEXT, codes.ORIENTATION_ROW, image.axes[0]))
        context.append(sr.text(CONTEXT, codes.ORIENTATION_COLUMN, image.axes[1]))
    return sr.image(CONTAINS, source, context)


class _Tree:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._positions = {image.id: (*_LIBRARY, n) for n, image in enumerate(snapshot.images, 1)}
        self.detections: Failures = {codes.OPACITY: snapshot.failures.keys()}
        if snapshot.result and can_search(snapshot.result):
            # An image that was too coarse must not pass for one without calcifications.
            unsearched = {each.image_id for each in snapshot.result.images if each.calcifications is None}
            self.detections |= dict.fromkeys((codes.CALCIFICATION_CLUSTER, codes.CALCIFICATION), unsearched)

    def summary(self, correction: list[str]) -> Dataset:
        """TID 4001. Its code tells of the model's run, and of the marks that this report presents."""
        snapshot = self._snapshot
        if not any(self.detections.values()):
            value = codes.ALL_WITH_FINDINGS if snapshot.standing else codes.ALL_WITHOUT_FINDINGS
        elif snapshot.standing:
            value = codes.SOME_WITH_FINDINGS
        elif len(snapshot.failures) < len(snapshot.images):
            value = codes.SOME_WITHOUT_FINDINGS
        else:
            value = codes.NONE_SUCCEEDED
        without_images = [
            words.sentence(snapshot, each) for each in snapshot.standing if not self._marks(each)
        ]
        text = " ".join(words.overview(snapshot) + without_images + correction)
        overview = sr.text(PROPERTY, codes.DESCRIPTION, text)
        impressions = [*map(self._impression, filter(self._marks, snapshot.lesions)), *self._density()]
        body = [overview, *self._algorithm(PROPERTY), *self._scores()]
        return sr.code(CONTAINS, codes.SUMMARY, value, [*body, *impressions])

    def work(self, work: codes.Work, failures: Failures) -> Dataset:
        """TID 4015 and 4016: on which images an algorithm succeeded, and on which it failed."""
        if self._snapshot.result is None:
            return sr.code(CONTAINS, work.summary, codes.NOT_ATTEMPTED)
        succeeded: list[Dataset] = []
        failed: list[Dataset] = []
        for performed, failed_on in failures.items():
            for items, those in ((succeeded, self._positions.keys() - failed_on), (failed, failed_on)):
                if images := [
                    sr.by_reference(PROPERTY, at) for i, at in self._positions.items() if i in those
                ]:
                    items.append(
                        sr.code(CONTAINS, work.performed, performed, self._algorithm(PROPERTY) + images)
                    )
        named = ((work.successful, succeeded), (work.failed, failed))
        groups = [sr.container(INFERRED, name, items) for name, items in named if items]
        status = codes.FAILED if not succeeded else codes.PARTLY_SUCCEEDED if failed else codes.SUCCEEDED
        return sr.code(CONTAINS, work.summary, status, groups)

    def _scores(self) -> list[Dataset]:
        """TID 4002's calculated values: the exam's, which names no side, then each breast's."""
        if self._snapshot.result is None:
            return []
        scored = score_exam(self._snapshot.result)
        items = []
        for side, score in [(None, scored.score), *scored.breasts.items()]:
            if score is not None:
                notes = [sr.code(MODIFIER, codes.LATERALITY, codes.SIDES[side])] if side else []
                notes.append(sr.code(MODIFIER, codes.DERIVATION, codes.ESTIMATED))
                items.append(sr.number(PROPERTY, codes.SUSPICION, score, codes.NO_UNITS, notes))
        return items

    def _marks(self, lesion: Lesion) -> list[Mark]:
        """A reading can outlive some of its files."""
        return [mark for mark in lesion.marks if mark.image in self._positions]

    def _impression(self, lesion: Lesion) -> Dataset:
        """TID 4003, around one finding or a composite of two. A rejected one is kept, and never shown."""
        marks = self._marks(lesion)
        shown, by_reader = lesion.verdict is not Verdict.REJECTED, lesion.score is None
        if len(marks) == 1:
            finding = self._finding(CONTAINS, lesion, marks[0], shown)
        else:
            body = [
                _intent(shown),
                sr.code(PROPERTY, codes.COMPOSITE_TYPE, codes.RELATED_SPATIALLY),
                sr.code(PROPERTY, codes.SCOPE, codes.ON_MULTIPLE_IMAGES),
                *self._algorithm(PROPERTY, by_reader),
                *(self._finding(INFERRED, lesion, mark, shown) for mark in marks),
            ]
            finding = sr.code(CONTAINS, codes.COMPOSITE, _FINDINGS[lesion.kind][1], body)
        description = sr.text(CONTAINS, codes.DESCRIPTION, words.sentence(self._snapshot, lesion))
        children = [_intent(shown), description, *self._algorithm(CONTAINS, by_reader), finding]
        return sr.container(INFERRED, codes.IMPRESSION, children)

    def _finding(self, relationship: str, lesion: Lesion, mark: Mark, shown: bool) -> Dataset:
        """TID 4006."""
        proposal, image = proposal_of(mark, self._snapshot.result), self._positions[mark.image]
        body = [
            _intent(shown),
            *self._algorithm(PROPERTY, by_reader=mark.proposed is None),
            *(
                [sr.number(PROPERTY, codes.CERTAINTY, 100 * proposal.score, codes.PERCENT)]
                if proposal
                else []
            ),
            sr.points(PROPERTY, codes.CENTRE, [mark.box.centre], image),
            sr.points(PROPERTY, codes.OUTLINE, mark.outline, image),
        ]
        if host_of(lesion, self._snapshot.standing):
            body.append(sr.code(PROPERTY, codes.DISTRIBUTION, codes.WITHIN_A_MASS))
        if mark.group:
            body += _measurements(mark.group, self._snapshot.by_id[mark.image], image)
            body += [self._speck(speck, image, shown) for speck in mark.group.specks]
        return sr.code(relationship, codes.FINDING, _FINDINGS[lesion.kind][0], body)

    def _speck(self, at: Point, image: Sequence[int], shown: bool) -> Dataset:
        """A viewer may show it on request."""
        body = [
            sr.code(MODIFIER, codes.INTENT, codes.OPTIONAL if shown else codes.NOT_FOR_PRESENTATION),
            *self._algorithm(PROPERTY),
            sr.points(PROPERTY, codes.CENTRE, [at], image),
        ]
        return sr.code(INFERRED, codes.FINDING, codes.CALCIFICATION, body)

    def _density(self) -> list[Dataset]:
        if (category := words.density_of(self._snapshot)) is None:
            return []
        body = [
            _intent(True),
            *self._algorithm(PROPERTY, by_reader=bool(self._snapshot.conclusion.density)),
            sr.code(PROPERTY, codes.COMPOSITION, codes.COMPOSITIONS[category]),
        ]
        finding = sr.code(CONTAINS, codes.FINDING, codes.COMPOSITION, body)
        return [sr.container(INFERRED, codes.IMPRESSION, [_intent(True), finding])]

    def _algorithm(self, relationship: str, by_reader: bool = False) -> list[Dataset]:
        """TID 4019. The template knows no human author, so a reader's finding says so in this name."""
        model = None if by_reader else self._snapshot.model
        product = f"{PRODUCT} {model.name}" if model else PRODUCT
        name = "Reader" if by_reader else f"{product} (research software)"
        return [
            sr.text(relationship, codes.ALGORITHM_NAME, name),
            sr.text(relationship, codes.ALGORITHM_VERSION, model.version if model else "none"),
        ]


def _measurements(group: GroupShape, image: ImageInfo, position: Sequence[int]) -> list[Dataset]:
    """TID 4010. The extent's path joins the two specks that lie farthest apart."""
    assert image.spacing is not None
    specks_mm = np.array(group.specks) * (image.spacing.col_mm, image.spacing.row_mm)
    apart = np.linalg.norm(specks_mm - specks_mm[:, None], axis=2)
    ends = [group.specks[end] for end in divmod(int(apart.argmax()), len(apart))]
    path = sr.points(INFERRED, codes.PATH, ends, position)
    return [
        sr.number(PROPERTY, codes.NUMBER_OF_CALCIFICATIONS, len(group.specks), codes.NO_UNITS),
        sr.number(PROPERTY, codes.LONG_AXIS, group.extent_mm, codes.MILLIMETRE, [path]),
    ]


def _intent(shown: bool) -> Dataset:
    return sr.code(MODIFIER, codes.INTENT, codes.REQUIRED if shown else codes.NOT_FOR_PRESENTATION)
