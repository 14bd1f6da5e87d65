"""Starts a grid's workers, and waits for them."""

import multiprocessing
from contextlib import suppress

from msvcl_core.errors import UserError
from msvcl_training.ablation.holdout import hold_out
from msvcl_training.ablation.job_board import JobBoard
from msvcl_training.ablation.request import GridRequest
from msvcl_training.data.loading import load_samples


def run_grid(request: GridRequest) -> dict[str, str]:
    """Returns why each failed job did."""
    if request.preset.architecture is None:
        raise UserError(f"The preset {request.preset.name} has no architecture. Add one, or use starter.")
    holdout = hold_out(load_samples(request.data), request.unseen)
    if holdout.known_patients:
        print(f"{holdout.known_patients} unseen images are not scored: training has their patients.")
    board = JobBoard(request.out)
    board.open()
    spawn = multiprocessing.get_context("spawn")
    others = [spawn.Process(target=_assist, args=(request, number)) for number in range(1, request.workers)]
    for process in others:
        process.start()
    try:
        from msvcl_training.ablation.worker import GridWorker  # loads while the others start

        GridWorker(request, holdout, 0).run()
    except RuntimeError:  # this worker's device broke, and the others' may be sound
        for process in others:
            process.join()
        raise
    finally:
        # When one worker finds nothing left, nothing is.
        for process in others:
            process.terminate()
            process.join()
    return board.failures()


def _assist(request: GridRequest, number: int) -> None:
    with suppress(UserError, KeyboardInterrupt):  # the first worker meets the same, and tells
        from msvcl_training.ablation.worker import GridWorker

        GridWorker(request, hold_out(load_samples(request.data), request.unseen), number).run()
