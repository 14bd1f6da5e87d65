"""The order of the stages, for each training command."""

from collections.abc import Sequence

from msvcl_core.analysis.device import fast_precision, make_fast
from msvcl_core.analysis.manifest import read_manifest
from msvcl_core.analysis.weights import load_networks
from msvcl_core.errors import UserError
from msvcl_core.home import active_model
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine import processes
from msvcl_training.engine.progress import say
from msvcl_training.engine.run import Run
from msvcl_training.model.assemble import assemble
from msvcl_training.model.figures import record_figures
from msvcl_training.pretrain.stage import pretrain
from msvcl_training.samples import Sample
from msvcl_training.styles.report import report_styles
from msvcl_training.styles.stage import known_styles, patch_source, train_styles
from msvcl_training.tasks.stage import STAGES, Finetuning, unlabelled_stages

STAGES_OF = {
    "styles": ("styles", "judge"),
    "pretrain": ("pretrain",),
    "finetune": STAGES,
    "run": ("styles", "pretrain", *STAGES, "judge"),
}


def styles_only(run: Run) -> None:
    _require_first(run, "styles", ("pretrain", *STAGES))
    train_styles(run)
    restyled = patch_source(run, known_styles(run)).restyled
    if restyled is None:
        raise UserError("Styles need two vendors with enough images. Add images, or lower styles.min_images.")
    folder = run.parent.folder if run.parent else active_model()
    detector = load_networks(folder, read_manifest(folder)).detector
    make_fast(detector, run.device, fast_precision(run.device))
    report_styles(run, restyled, detector)


def pretrain_only(run: Run) -> None:
    _require_first(run, "pretrain", STAGES)
    pretrain(run, patch_source(run, known_styles(run)))


def finetune_only(run: Run, command: str) -> None:
    """Uses whatever styles and pretraining the run's folder holds."""
    styles = known_styles(run)
    schedules = [getattr(run.preset, stage) for stage in STAGES if stage not in run.preset.keep]
    restyles = any(schedule.augment.restyle for schedule in schedules if schedule)
    finetuning = Finetuning(run, patch_source(run, styles) if restyles else PatchSource(run.cache))
    weights = finetuning.all_weights()
    run.folder.announce("calibration")
    model = processes.by_leader(lambda: assemble(run, weights, styles, finetuning.kept, command))
    say(f"The model is in {model}")


def everything(run: Run, samples: Sequence[Sample], command: str) -> None:
    """`samples` are what the report may use."""
    kept = unlabelled_stages(run)  # fails now, not after the slow stages
    if not any(run.folder.begun(stage) for stage in ("pretrain", *STAGES)):
        train_styles(run)
    styles = known_styles(run)
    source = patch_source(run, styles)
    # With a parent, only the detector takes the pretrained backbone.
    if "detector" not in kept and (run.folder.begun("pretrain") or not any(map(run.folder.begun, STAGES))):
        pretrain(run, source)
    finetuning = Finetuning(run, source)
    weights = finetuning.all_weights()
    metrics = {}
    if source.restyled:
        metrics["styles"] = report_styles(run, source.restyled, finetuning.trained_detector())
    run.folder.announce("calibration")
    model = processes.by_leader(lambda: assemble(run, weights, styles, finetuning.kept, command))
    processes.by_leader(lambda: record_figures(model, samples, run.folder.path, metrics, str(run.device)))
    say(f"The model is in {model}")


def _require_first(run: Run, stage: str, later: Sequence[str]) -> None:
    if not run.folder.begun(stage) and any(map(run.folder.begun, later)):
        raise UserError(f"{run.folder.path} has gone past {stage} without it. Choose another --out.")
