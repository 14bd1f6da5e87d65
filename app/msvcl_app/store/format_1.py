"""Turns the readings of format 1 into sealed records.

Format 1 named images by UID and lesions by number, and kept outcomes in a file, by outline. It has no pixel
digests or pictures, so those stay unknown. What was seen is known only as of its last edit.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar
from uuid import uuid4

from msvcl_app.reading.draft import Conclusion, Draft
from msvcl_app.reading.edits import without_strayed_claims
from msvcl_app.reading.lesion import Lesion, Mark, Stamp, new_lesion_id
from msvcl_app.reading.pathology import Pathology, Proof
from msvcl_app.reading.signed import Reading, SignedReading, Snapshot, as_signed
from msvcl_app.store.codec import from_json
from msvcl_core.exam.findings import ExamResult, ModelId
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageId, ImageInfo, Side

SAME_LESION_IOU = 0.2
Json = dict[str, Any]
T = TypeVar("T")


class OldExam:
    """One row of format 1's readings, with its exam's results."""

    def __init__(self, reading: str, images: str, results: Iterable[str]) -> None:
        self._reading: Json = json.loads(reading)
        self._results: list[Json] = [json.loads(result) for result in results]
        self._images: dict[str, ImageInfo] = {}
        for stored in json.loads(images)["images"]:
            # Images that shared a UID were numbered after a #.
            uid = stored["uid"].partition("#")[0] if stored["uid"] != stored["path"] else stored["uid"]
            image = _parsed(ImageInfo, stored | {"uid": uid})
            clashes = any(image.id == other.id for other in self._images.values())
            self._images[stored["uid"]] = replace(image, id=ImageId(stored["uid"])) if clashes else image

    def reading(self) -> Reading:
        old, reading_id = self._reading, uuid4().hex
        signed: tuple[SignedReading, ...] = ()
        for signature in old["signatures"]:
            signed = (*signed, self._signed(signature, reading_id, signed[-1] if signed else None))
        if signed and not old["amending"]:
            return Reading(reading_id, replace(as_signed(signed), marks_seen=old["marks_seen"]), signed)
        draft = self._draft(old, list(self._images), signed[-1].touched if signed else ())
        draft = replace(
            draft,
            lesions=_as_moved(draft),
            amending=old["amending"],
            signed_numbers=as_signed(signed).signed_numbers if signed else {},
        )
        return Reading(reading_id, draft, signed)

    def pathology(self, outcome: Json, reading: Reading) -> Pathology:
        """Each outline goes to the finding that fits it best, in the latest signature that has one."""
        known = Pathology(breasts={Side(side): Proof(proof) for side, proof in outcome["breasts"].items()})
        for stored, proof in sorted(outcome["findings"], key=lambda pair: pair[1] == Proof.MALIGNANT):
            mark = Mark(self._id(stored["image"]), Box(*stored["box"]))
            fitting = (_best_fit([mark], signed.findings) for signed in reversed(reading.signed))
            if lesion := next(filter(None, fitting), None):
                known = known.with_proof(lesion.id, Proof(proof))
        return known

    def _signed(self, old: Json, reading: str, before: SignedReading | None) -> SignedReading:
        draft = self._draft(old, old["images"], before.touched if before else ())
        snapshot = Snapshot.of(draft, draft.images, _parsed(ModelId, old["model"]) if old["model"] else None)
        snapshot = replace(snapshot, touched=_as_moved(draft))
        return SignedReading(
            **{field.name: getattr(snapshot, field.name) for field in fields(Snapshot)},
            id=uuid4().hex,
            reading=reading,
            supersedes=before.id if before else None,
            stamp=_parsed(Stamp, old["stamp"]),
            report=old["report"],
            pixel_digests=dict.fromkeys(snapshot.by_id),
        )

    def _draft(self, old: Json, uids: Sequence[str], before: Sequence[Lesion]) -> Draft:
        """From the reading or one of its signatures, which have these fields in common."""
        return Draft(
            images=tuple(image for uid, image in self._images.items() if uid in uids),
            result=self._result(old["model"], uids),
            lesions=tuple(self._lesion(lesion, before) for lesion in old["lesions"]),
            conclusion=_parsed(Conclusion, old["conclusion"]),
            seen=frozenset(self._id(uid) for uid in self._reading["seen"] if uid in uids),
            compared=frozenset(self._reading["compared"]),
            marks_seen=old["marks_seen"],
        )

    def _lesion(self, old: Json, before: Sequence[Lesion]) -> Lesion:
        """An addendum could give a number to another finding, so the outline must agree too."""
        marks = [mark | {"image": self._id(mark["image"])} for mark in old["marks"]]
        lesion = _parsed(Lesion, old | {"id": new_lesion_id(), "marks": marks})
        same = _best_fit(lesion.marks, [each for each in before if each.number == lesion.number])
        return replace(lesion, id=same.id) if same else lesion

    def _result(self, model: Json | None, uids: Sequence[str]) -> ExamResult | None:
        for old in reversed(self._results) if model else ():
            same_images = {image["uid"] for image in old["images"]} == set(uids)
            if model and old["model"]["version"] == model["version"] and same_images:
                images = [image | {"image_id": self._id(image["uid"])} for image in old["images"]]
                return _parsed(ExamResult, old | {"images": images})
        return None

    def _id(self, uid: str) -> ImageId:
        return self._images[uid].id if uid in self._images else ImageId(uid)


def _as_moved(draft: Draft) -> tuple[Lesion, ...]:
    """Format 1 let a mark keep the model's rating on other tissue."""
    return tuple(without_strayed_claims(lesion, draft.result) for lesion in draft.lesions)


def _best_fit(marks: Sequence[Mark], lesions: Sequence[Lesion]) -> Lesion | None:
    def fit(lesion: Lesion) -> float:
        return max(
            (own.box.iou(mark.box) for mark in marks if (own := lesion.mark_in(mark.image))), default=0
        )

    return max((lesion for lesion in lesions if fit(lesion) > SAME_LESION_IOU), key=fit, default=None)


def _parsed(kind: type[T], stored: Json) -> T:
    return from_json(kind, json.dumps(stored))
