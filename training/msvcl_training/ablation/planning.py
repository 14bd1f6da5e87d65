"""The plan, which fixes a grid's budgets once for every worker, machine and resumption."""

from collections.abc import Sequence
from itertools import combinations

from msvcl_core.errors import UserError
from msvcl_training.ablation import records
from msvcl_training.ablation.budget import Estimate, full_steps
from msvcl_training.ablation.holdout import Holdout
from msvcl_training.ablation.methods import RECIPES
from msvcl_training.ablation.records import PLAN_FILE, GridPlan, Vendor
from msvcl_training.ablation.request import GridRequest
from msvcl_training.ablation.resources import TRIAL, GridResources
from msvcl_training.ablation.trial import measure
from msvcl_training.engine.cache import digest
from msvcl_training.preset import Preset
from msvcl_training.samples import Sample, view_pairs
from msvcl_training.styles.stage import styled_vendors
from msvcl_training.tasks.stage import unlabelled_stages


def make_plan(
    request: GridRequest, holdout: Holdout, resources: GridResources, device_name: str, devices: int
) -> GridPlan:
    run = resources.shared_run(TRIAL)
    training = [breast.sample for breast in run.training]
    images = {
        "train": len(training),
        "boxed": sum(sample.annotated or bool(sample.masses) for sample in training),
        "val": sum(breast.sample.labelled for breast in run.validation),
        "scored": len(resources.scored.breasts),
    }
    examples = dict.fromkeys(("pretrain", "landmarks"), images["train"])
    examples |= dict.fromkeys(("detector", "matcher"), images["boxed"])
    examples["masses"] = 2 * sum(len(sample.masses) for sample in training)  # as many false boxes as true
    examples["density"] = sum(sample.density is not None for sample in training)
    if pairs := list(combinations(map(len, styled_vendors(run).values()), 2)):
        examples["styles"] = sum(map(min, pairs))
    preset, timing = request.preset, measure(resources)
    steps = full_steps(preset, examples)
    if preset.minutes:
        steps = Estimate(preset, timing, images).fitted(request.grid, steps, 60 * preset.minutes * devices)
    scored, data = [breast.sample for breast in resources.scored.breasts], _fingerprint(holdout)
    return GridPlan(
        id=digest([preset.model_dump_json(), data, steps]),
        preset=preset,
        data=data,
        device=device_name,
        images=images,
        vendors={
            name: Vendor(
                unseen=name in request.unseen, cases=_cases([s for s in scored if s.image.vendor == name])
            )
            for name in sorted({sample.image.vendor for sample in scored})
        },
        steps=steps,
        timing=timing,
    )


def saved_plan(request: GridRequest, holdout: Holdout) -> GridPlan:
    plan = records.read(request.out / PLAN_FILE, GridPlan)
    changed = [
        key for key in Preset.model_fields if getattr(plan.preset, key) != getattr(request.preset, key)
    ]
    if plan.data != _fingerprint(holdout):
        changed.append("data or unseen vendors")
    if changed:
        raise UserError(
            f"{request.out} holds a grid that differs in its {', '.join(changed)}, so its cells would not "
            "compare. Resume it with the settings that started it, or choose another --out."
        )
    return plan


def require_data(request: GridRequest, resources: GridResources) -> None:
    run = resources.shared_run(TRIAL)
    try:
        unlabelled_stages(run)
    except UserError as error:
        lack = str(error).partition(". ")[0]  # its remedy, a parent model, is not for a grid
        raise UserError(f"{lack}. The seen vendors need labels for all four tasks. Add these.") from error
    # Without generators these methods would run, and be something other than their names say.
    wanting = list(dict.fromkeys(cell.method for cell in request.cells if cell.recipe.needs_styles))
    if wanting and len(styled_vendors(run)) < 2:
        others = ", ".join(name for name, recipe in RECIPES.items() if not recipe.needs_styles)
        raise UserError(
            f"Two seen vendors with {request.preset.styles.min_images} training images each are needed for "
            f"{', '.join(wanting)}. Add images, lower styles.min_images, or choose --method from {others}."
        )


def _cases(samples: Sequence[Sample]) -> dict[str, int]:
    annotated = [sample for sample in samples if sample.annotated]
    masses = [mass for sample in annotated for mass in sample.masses]
    return {
        "detector": len(masses),
        "matching": sum(len(cc.lesions & mlo.lesions) for cc, mlo in view_pairs(annotated)),
        "birads": sum(bool(mass.categories) for mass in masses),
        "density": sum(sample.density is not None for sample in samples),
    }


def _fingerprint(holdout: Holdout) -> str:
    """Free of folder names, so that machines can keep the data in different places."""
    return digest(
        (role, one.image.path.name, one.image.vendor, one.split, one.annotated, one.density, one.masses)
        for role, samples in enumerate((holdout.learning, holdout.scored))
        for one in samples
    )
