"""What readers did with the model's marks, by month and scanner."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msvcl_app.reading.values import LesionKind, Verdict
from msvcl_app.site.finished import Finished
from msvcl_app.site.labels import unreviewed
from msvcl_core.exam.image import ImageInfo

COUNTS = ("Exams", "Accepted", "Rejected", "Added", "Unreviewed")
RATES = {"Rejected per exam": "Rejected", "Added per exam": "Added"}


def scanner_of(image: ImageInfo) -> str:
    return image.identity.unit or image.vendor or "unknown"


def drift(readings: Iterable[Finished]) -> list[list[str]]:
    """Rows of scanner, month of the exam, model, COUNTS and RATES. Unaided readings say nothing of it."""
    tallies: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    for one in readings:
        signature, image = one.signature, one.exam.images[0]
        if signature.marks_seen and signature.model and not image.phantom:
            month = f"{one.exam.taken or signature.stamp.time:%Y-%m}"
            model = f"{signature.model.name} {signature.model.version}"
            tally = tallies[scanner_of(image), month, model]
            tally.update(Exams=1, Unreviewed=len(unreviewed(one)))
            for lesion in signature.lesions:
                if lesion.score is not None:
                    tally["Rejected" if lesion.verdict is Verdict.REJECTED else "Accepted"] += 1
                elif lesion.kind is LesionKind.MASS:
                    tally["Added"] += 1
    return [
        [
            *key,
            *(str(tally[name]) for name in COUNTS),
            *(f"{tally[name] / tally['Exams']:.2f}" for name in RATES.values()),
        ]
        for key, tally in sorted(tallies.items())
    ]
