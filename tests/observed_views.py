"""Made-up observations, for tests of what is concluded from them."""

from pathlib import Path

import numpy as np

from msvcl_core.analysis.conclude import Cutoffs, Observed
from msvcl_core.analysis.manifest import Calibration
from msvcl_core.analysis.observe import Observation
from msvcl_core.exam.image import ImageInfo, Orientation, Side, Spacing
from msvcl_core.imaging.landmarks import Landmarks
from msvcl_core.imaging.transform import StoredToModel

PLAIN = Calibration(mark=(1, 0, 0, 0), malignancy=(1, 0, 0))
CUTOFFS = Cutoffs(shown=0.2, faint=0.05, listed=0)


def seen(view, *marks, side=Side.LEFT, patient="a", density=(0, 3, 0, 0), malignant=0.0):
    """Each mark is its logit and its place in a one-dimensional embedding."""
    name, spacing = f"{patient}{side}{view}", Spacing(1, 1)
    image = ImageInfo(
        path=Path(name),
        uid=name,
        rows=200,
        columns=200,
        patient=patient,
        side=side,
        view=view,
        spacing=spacing,
    )
    observation = Observation(
        landmarks=Landmarks(np.array([100.0, 100]), np.array([[0.0, 0], [0, 200]])),
        density=np.array(density, float),
        boxes_mm=np.array([[at, 10, at + 10, 20] for _, at in marks], float).reshape(-1, 4),
        evidence=np.array([[logit, 0, 0] for logit, _ in marks], float).reshape(-1, 3),
        malignant=np.full(len(marks), malignant),
        birads=np.zeros((len(marks), 5)),
        embeddings=np.array([at for _, at in marks], float).reshape(-1, 1),
    )
    return Observed(image, StoredToModel.of(200, 200, spacing, Orientation(), (0, 0)), observation)
