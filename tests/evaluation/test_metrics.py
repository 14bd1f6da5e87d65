import runpy
from dataclasses import asdict, replace

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from msvcl_core.exam.findings import DensityCategory
from msvcl_core.exam.image import View
from msvcl_training.data.loading import load_samples
from msvcl_training.evaluation.estimators import Patients, interval
from msvcl_training.evaluation.marks import Case, assign, froc
from msvcl_training.evaluation.metrics import figures, score
from msvcl_training.samples import LabelledMass
from scored_cases import mark, noisy_results, result, sample, square
from shared_data import SHARED, needs_shared

FIRST, SECOND = LabelledMass(box=square(0), lesion="1"), LabelledMass(box=square(100), lesion="2")


def test_a_mass_is_hit_once_by_its_best_mark():
    weak, strong, beside = mark(square(0), 0.6), mark(square(20), 0.9), mark(square(128), 0.7)
    assert assign([weak, strong, beside], [FIRST, SECOND]) == [(strong, FIRST), (beside, None), (weak, None)]


def test_detection_figures_match_a_hand_worked_case():
    samples = [sample(FIRST, SECOND, patient="a"), sample(FIRST, patient="b"), sample(patient="c")]
    samples.append(sample(patient="d", annotated=False))
    results = [
        result(mark(square(0), 0.9), mark(square(100), 0.3)),
        result(mark(square(300), 0.8)),
        result(mark(square(300), 0.3)),
        result(mark(square(300), 1.0)),
    ]
    found = score(samples, results)["detection"]
    assert (found["images"], found["masses"]) == (3, 3)
    assert [found[f"sensitivity@{rate}"] for rate in (0.25, 0.5, 1)] == pytest.approx([1 / 3, 1 / 3, 2 / 3])
    assert found["ap50"] == pytest.approx((1 + 2 / 4) / 3)
    assert (found["shown_sensitivity"], found["shown_false_per_image"]) == pytest.approx((1 / 3, 1 / 3))
    assert found["mass_free_unmarked"] == 1

    curve = froc((r.masses, s.masses) for s, r in zip(samples[:3], results[:3], strict=True))
    assert np.allclose(curve, [[0.9, 0.8, 0.3], [1 / 3, 1 / 3, 2 / 3], [0, 1 / 3, 2 / 3], [1, 1 / 2, 1 / 2]])


def test_matching_figures_match_a_hand_worked_case():
    samples = [sample(FIRST, SECOND), sample(FIRST, SECOND, view=View.MLO)]
    cc = result(mark(square(0), 0.9, link=1), mark(square(300), 0.6, link=2))
    mlo = result(mark(square(100), 0.9), mark(square(0), 0.8, link=1), mark(square(300), 0.6, link=2))
    assert score(samples, [cc, mlo])["matching"] == {
        "pairs": 5,
        "accuracy": 1,
        "recall": 1,
        "precision": 0.5,
        "lesions_linked": 0.5,
        "naive_accuracy": 0.6,
    }


def test_a_missing_density_counts_as_wrong():
    samples = [sample(patient=name, density=DensityCategory.C) for name in "ab"]
    found = score(samples, [result(density="D"), result()])
    assert (found["density"]["accuracy_dense"], found["density"]["accuracy_4"]) == (0.5, 0)
    assert found["detection"] == {}


def test_nothing_to_score_gives_no_figures():
    assert score([], [])["birads"]["kappa"] is None
    assert len(froc([([], [FIRST])]).threshold) == 0


def test_kappa_and_auc_agree_with_scikit_learn():
    truth, guess = np.random.default_rng(0).integers(0, 4, (2, 60))
    names = [str(n % 25) for n in range(60)]
    patients = Patients(names)
    kappa = patients.kappa(zip(names, truth, guess, strict=True))
    auc = patients.auc(zip(names, guess, truth > 1, strict=True))
    assert patients.value(kappa) == pytest.approx(cohen_kappa_score(truth, guess, weights="quadratic"))
    assert patients.value(auc) == pytest.approx(roc_auc_score(truth > 1, guess))


def test_a_bootstrap_draw_equals_scoring_the_drawn_patients():
    chance = np.random.default_rng(1)
    labels = [replace(FIRST, birads="4", malignant=True), replace(SECOND, birads="3", malignant=False)]
    samples = [
        sample(*labels[: n % 3], patient=str(n), view=view, density=DensityCategory("ABCD"[n % 4]))
        for n in range(30)
        for view in (View.CC, View.MLO)
    ]
    results = noisy_results(samples, seed=1)
    counts = chance.multinomial(30, [1 / 30] * 30)
    drawn = [
        (replace(s, image=replace(s.image, patient=f"{s.image.patient}.{copy}")), r)
        for s, r in zip(samples, results, strict=True)
        for copy in range(counts[int(s.image.patient)])
    ]
    expected = score(*zip(*drawn, strict=True))
    tasks = figures(list(map(Case, samples, results)), Patients(s.image.patient for s in samples))
    for task, named in tasks.items():
        for name, figure in named.items():
            if callable(figure):
                assert figure(counts[None].astype(float))[0] == pytest.approx(expected[task][name]), name


def test_an_interval_is_as_wide_as_the_patients_make_it():
    """Ten identical images of each of 100 patients tell no more than one: 0.5 ± 1.96 × 0.05."""
    patients = Patients(map(str, range(100)))
    share = patients.mean((str(n), n % 2) for n in range(100) for _ in range(10))
    assert interval(share, patients.draws()) == pytest.approx((0.402, 0.598), abs=0.015)


@needs_shared
@pytest.mark.parametrize("name", ["cbis-ddsm", "cdd-cesm", "mini-mias"])
def test_figures_agree_with_the_independent_scorer(name):
    reference = runpy.run_path(str(SHARED / "score.py"))["score"]
    folder = SHARED / "mammograms" / name
    everything = load_samples([folder])
    for split in ("val", "test"):
        samples = [sample for sample in everything if sample.split == split]
        results = noisy_results(samples, seed=2)
        expected = reference(folder, {"images": list(map(asdict, results))}, split)
        assert score(samples, results) == {task: pytest.approx(named) for task, named in expected.items()}
