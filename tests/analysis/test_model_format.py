"""A model that 0.1.0 wrote. The manifest beside this file is that release's starter's, less its figures."""

import json
from pathlib import Path

import numpy as np
import pytest

from msvcl_core.analysis.linking import weigh
from msvcl_core.analysis.manifest import read_manifest

FORMAT_1 = json.loads(Path(__file__).with_name("format_1_model.json").read_text())


def opened(folder, **changes):
    (folder / "model.json").write_text(json.dumps(FORMAT_1 | changes))
    return read_manifest(folder)


def test_it_keeps_its_scores_and_threshold_and_claims_nothing_that_it_did_not_measure(tmp_path):
    model = opened(tmp_path)
    assert (model.version, model.threshold) == ("fcccebe030", FORMAT_1["threshold"])
    assert weigh(np.array([2.0, 3, 99]), model.calibration.mark) == pytest.approx(
        2 * 1.1278 + 3 * 0.708 - 0.6215
    )
    assert weigh(np.array([2.0, 99]), model.calibration.malignancy) == pytest.approx(2 * 0.8402 - 0.008)
    assert model.faint_threshold == FORMAT_1["operating_points"][-1]["threshold"]
    assert (model.bands, model.calcifications, model.calibration.rates) == (None, None, True)


def test_one_that_had_no_population_rates_nothing(tmp_path):
    model = opened(tmp_path, population="no population (it is not calibrated)")
    assert (model.population, model.calibration.rates) == ("", False)
