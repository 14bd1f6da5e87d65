"""The digests by which rows are found. Stored rows hold them, so a change here needs a migration."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

from msvcl_core.exam.image import ImageInfo, StudyKey


def clues_to(images: Sequence[ImageInfo]) -> list[str]:
    """What an exam shares with its reading: the study, or, after a correction, some pixels."""
    studies = {study_clue(image.study_key, image.identity.patient_id) for image in images}
    return sorted(studies | {digest([i.lineage, i.pixel_sample]) for i in images if i.pixel_sample})


def study_clue(study: StudyKey, patient_id: str) -> str:
    return digest([*study, patient_id])


def headers_key(images: Sequence[ImageInfo]) -> str:
    """Equal only where nothing differs that a signature covers."""
    return digest(
        sorted(
            digest([pixels_key([i]), i.study, i.identity.person, i.identity.accession, i.taken])
            for i in images
        )
    )


def pixels_key(images: Sequence[ImageInfo]) -> str:
    """Of all that the model's result depends on, as far as a listing tells."""
    return digest(
        sorted(
            digest([i.id, i.pixel_sample, i.projection, i.rows, i.columns, i.spacing, i.orientation])
            for i in images
        )
    )


def format_1_position_key(study: str, quoted_uid: str) -> str:
    """Format 1 knew an image by its UID, which does not give its id."""
    return digest([study, quoted_uid])


def digest(facts: Iterable[object]) -> str:
    return sha256(ascii(list(map(str, facts))).encode()).hexdigest()[:32]
