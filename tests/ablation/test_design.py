"""Cells, held-out vendors, label fractions and budgets."""

from dataclasses import replace
from itertools import pairwise

import pytest

from msvcl_core.errors import UserError
from msvcl_core.splits import Split
from msvcl_training.ablation.budget import Estimate, searched_percent, steps_of
from msvcl_training.ablation.cells import PERCENTS, Cell, grid_cells, part_of
from msvcl_training.ablation.holdout import hold_out, labelled_patients
from msvcl_training.ablation.methods import RECIPES
from msvcl_training.ablation.records import Timing
from msvcl_training.data.loading import load_samples
from msvcl_training.preset import Augmentation, load_preset
from toy_grid import write_phantoms

PAPER = load_preset("paper")
STAGES = ("styles", "pretrain", "detector", "landmarks", "masses", "matcher", "density")
ESTIMATE = Estimate(
    PAPER,
    Timing(step=dict.fromkeys(STAGES, 0.1), setup=dict.fromkeys(STAGES, 1), image=0.01),
    {"boxed": 300, "val": 50, "scored": 150},
)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return load_samples([write_phantoms(tmp_path_factory.mktemp("design") / "data")])


def of_patient(sample, patient, **changes):
    return replace(sample, image=replace(sample.image, patient=patient), **changes)


def test_a_grid_that_is_cut_short_has_its_most_useful_cells():
    cells = grid_cells([], PERCENTS, range(3))
    assert len(cells) == len(set(cells)) == 3 * (18 + 6 * 4)
    headline = ("imagenet", "simclr", "msvcl+", "imagenet-longer")
    assert cells[:12] == [Cell(method, 100, seed) for seed in range(3) for method in headline]
    assert {cell.method for cell in cells[:26]} == set(RECIPES)
    assert {(cell.percent, cell.seed) for cell in cells[26:50]} == {(5, 0), (10, 0), (20, 0), (50, 0)}


def test_parts_cover_the_grid_once_and_repeat_no_pretraining():
    cells = grid_cells([], PERCENTS, range(3))
    parts = [part_of(cells, part, 3) for part in (1, 2, 3)]
    assert sorted(cell for part in parts for cell in part) == sorted(cells)
    assert [len(part) for part in parts] == [42, 42, 42]
    starts = [{cell.start_name for cell in part if cell.recipe.start.pretrained} for part in parts]
    assert sum(map(len, starts)) == len(set().union(*starts))


def test_only_the_augmented_rows_get_tone_changes_and_styles_in_fine_tuning():
    starter = load_preset("starter")
    assert RECIPES["msvcl+-augmented"].applied(starter, 0).detector == starter.detector
    plain = RECIPES["msvcl+"].applied(starter, 0)
    assert plain.detector.augment == Augmentation(flip=True, scale=starter.detector.augment.scale)
    assert plain.pretrain.augment.tone == 0


def test_an_unseen_vendor_is_scored_in_every_split_and_learnt_from_in_none(samples):
    holdout = hold_out(samples, ["new"])
    assert {(s.image.vendor, s.split) for s in holdout.learning} == {
        ("soft", Split.TRAIN),
        ("soft", Split.VAL),
        ("hard", Split.TRAIN),
    }
    assert [s.image.vendor for s in holdout.scored] == ["soft"] * 2 + ["hard"] * 2 + ["new"] * 6


def test_a_training_patient_is_not_scored_on_the_unseen_vendor(samples):
    returning = of_patient(samples[-1], samples[0].image.patient, split=Split.TRAIN)
    holdout = hold_out([*samples, returning], ["new"])
    assert returning not in holdout.scored + holdout.learning
    assert holdout.known_patients == 1


def test_an_unseen_vendor_needs_labels(samples):
    bare = [replace(s, annotated=False, density=None) if s.image.vendor == "new" else s for s in samples]
    with pytest.raises(UserError, match="new cannot be scored"):
        hold_out(bare, ["new"])


def test_label_fractions_are_nested_and_keep_the_share_of_masses(samples):
    training = [of_patient(samples[0], f"mass {n}") for n in range(10)]
    training += [of_patient(samples[0], f"clear {n}", masses=()) for n in range(100)]
    training += [of_patient(samples[0], f"unlabelled {n}", annotated=False) for n in range(50)]
    chosen = [labelled_patients(training, percent, seed=0) for percent in PERCENTS]
    assert [len(some) for some in chosen] == [6, 11, 22, 55, 110]
    assert [sum(name.startswith("mass") for name in some) for some in chosen] == [1, 1, 2, 5, 10]
    assert all(fewer < more for fewer, more in pairwise(chosen))
    assert (
        labelled_patients(training[::-1], 20, seed=0) == chosen[2] != labelled_patients(training, 20, seed=1)
    )


def test_the_equal_time_row_spends_the_pretraining_on_its_detector():
    steps = {"pretrain": 100, "detector": 1000}
    # A pretraining step has 512 patches of 224 px, 3.0625 times the pixels of 8 crops of 1024 px.
    assert steps_of(Cell("imagenet-longer", 100, 0), steps, PAPER)["detector"] == 1306
    assert steps_of(Cell("eisnet", 5, 0), steps, PAPER) == steps


def test_only_a_short_grid_searches_fewer_patients_for_false_boxes():
    assert searched_percent({"masses": 10}, PAPER, boxed_images=1000) == 16  # 1,280 draws, 8 an image
    assert searched_percent({"masses": 100}, PAPER, boxed_images=1000) == 100


def test_the_estimate_counts_a_shared_stage_once():
    steps = dict.fromkeys(STAGES, 100)  # 11 s a stage
    cells = [Cell("msvcl+", 100, 0), Cell("msvcl+", 5, 0)]
    shared, all_tasks, detector_alone = 3 * 11, 4 * 11 + 3 + 2, 11 + 2
    assert ESTIMATE.seconds(cells, steps) == pytest.approx(shared + all_tasks + detector_alone)
    assert ESTIMATE.seconds(cells[1:], steps, done=["styles"]) == pytest.approx(11 + detector_alone)


def test_minutes_shorten_the_stages_to_fit_and_never_lengthen_them():
    cells, full = grid_cells([], PERCENTS, range(2)), dict.fromkeys(STAGES, 5000) | {"matcher": 3}
    steps = ESTIMATE.fitted(cells, full, 3600)
    assert 3550 < ESTIMATE.seconds(cells, steps) <= 3600
    assert steps["matcher"] == 3
    assert steps["detector"] == pytest.approx(4 * steps["density"], abs=4)  # their time shares
    assert ESTIMATE.fitted(cells, full, 1e7) == full
