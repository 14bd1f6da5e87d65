"""Several workers on one folder."""

import time
from concurrent.futures import ThreadPoolExecutor

from msvcl_core.errors import UserError
from msvcl_training.ablation.job_board import GridJob, JobBoard


def job(folder, name, log, needs=(), error=None):
    def work():
        log.append(name)
        time.sleep(0.02)
        if error:
            raise error
        assert all(need.result.exists() for need in needs)
        (folder / name).touch()

    return GridJob(name, folder / name, work, needs)


def test_each_job_is_done_once_and_after_what_it_needs(tmp_path):
    log = []
    shared = job(tmp_path, "pretraining", log, [job(tmp_path, "styles", log)])
    cells = [job(tmp_path, f"cell{n}", log, [shared] * (n % 2)) for n in range(8)]
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(lambda _: list(JobBoard(tmp_path).work_on(cells)), range(4)))
    assert sorted(log) == [*(cell.name for cell in cells), "pretraining", "styles"]
    assert JobBoard(tmp_path).failures() == {}


def test_a_failure_costs_only_what_depends_on_it_and_is_tried_again_next_time(tmp_path):
    log, board = [], JobBoard(tmp_path)
    diverging = job(tmp_path, "start", log, error=UserError("The loss diverged."))
    cells = [
        job(tmp_path, "dependent", log, [diverging]),
        job(tmp_path, "large", log, error=MemoryError()),
        job(tmp_path, "sound", log),
    ]
    assert [(one.name, ok) for one, ok in board.work_on(cells)] == [
        ("start", False),
        ("large", False),
        ("sound", True),
    ]
    assert board.failures()["start"] == "The loss diverged."
    assert "fewer --workers" in board.failures()["large"]
    board.open()
    assert [one.name for one, _ in board.work_on(cells)] == ["start", "large"]
