"""The starter does on real images what its card says, within the chance of so few."""

import pytest
from scipy.stats import binom, poisson

from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.exam.findings import Band, Birads
from msvcl_core.exam.image import Side
from msvcl_core.exam.scores import score_exam
from msvcl_core.sources import scan
from msvcl_core.splits import Split
from msvcl_resources import STARTER_MODEL
from msvcl_training.data.loading import load_samples
from msvcl_training.evaluation.marks import assign
from msvcl_training.evaluation.run import analysed
from msvcl_training.model.card import model_card
from shared_data import SHARED, needs_shared

STARTER = read_manifest(STARTER_MODEL)
BY_CHANCE = 0.02


def on_the_card(data_set, task):
    return STARTER.metrics["evaluation"]["data_sets"][data_set]["scores"][task]


def held_out(data_set):
    return [one for one in load_samples([SHARED / "mammograms" / data_set]) if one.split is Split.TEST]


def test_the_card_is_the_manifests():
    assert (STARTER_MODEL / "MODEL_CARD.md").read_text(encoding="utf-8") == model_card(STARTER)


@needs_shared
def test_it_is_as_quiet_on_normal_images():
    normals = [one for one in held_out("mini-mias") if not one.masses][::4]
    marks = sum(len(case.shown) for case in analysed(normals, STARTER_MODEL, None))
    rate = on_the_card("mini-mias", "normals")["marks_per_image"]
    assert len(normals) >= 30
    assert rate <= 0.2
    assert marks <= poisson.isf(BY_CHANCE, rate * len(normals))


@needs_shared
def test_it_finds_as_many_cancers_and_the_faint_marks_hold_nearly_all_the_rest():
    samples = held_out("cbis-ddsm")
    breasts = list(dict.fromkeys(one.breast_key for one in samples if one.has_cancer))[::4]
    cases = analysed([one for one in samples if one.breast_key in breasts], STARTER_MODEL, None)

    def found(is_drawn):
        return {
            case.sample.breast_key
            for case in cases
            for _, hit in assign(filter(is_drawn, case.result.masses), case.sample.masses)
            if hit and hit.malignant
        }

    claimed = on_the_card("cbis-ddsm", "cancers")
    assert len(breasts) >= 20
    assert len(found(lambda mark: mark.shown)) >= binom.ppf(BY_CHANCE, len(breasts), claimed["found"])
    with_faint = found(lambda mark: mark.shown or mark.faint)
    assert len(with_faint) >= binom.ppf(BY_CHANCE, len(breasts), claimed["found_with_faint"])


@needs_shared
@pytest.mark.parametrize(("exam", "side"), [("four-view", Side.LEFT), ("two-view", Side.RIGHT)])
def test_a_real_exams_cancer_is_shown_linked_and_rated_and_the_exam_is_high(analyser, exam, side):
    result = analyser.analyse(list(scan([SHARED / "dicom/exams" / exam])))
    cc, mlo = (max(one.masses, key=lambda mark: mark.malignancy) for one in result.images if one.side is side)
    assert cc.link == mlo.link is not None
    assert cc.birads == mlo.birads
    assert cc.birads in (Birads.B4C, Birads.B5)
    assert score_exam(result).band is Band.HIGH
