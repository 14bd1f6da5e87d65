"""What the networks see in each image on its own, before calibration and before the views meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from msvcl_core.analysis.weights import Networks
from msvcl_core.exam.findings import Birads
from msvcl_core.exam.image import View
from msvcl_core.imaging.landmarks import Landmarks
from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.patches import Pictures, download, upload


@dataclass(frozen=True, eq=False)
class Observation:
    """One image with its K candidate masses."""

    landmarks: Landmarks
    density: Floats  # 4 logits
    boxes_mm: Floats  # K x 4
    evidence: Floats  # K x 3 logits: the detector's, and the mass network's for a mass and for a cancer
    malignant: Floats  # K logits
    birads: Floats  # K x 5 logits
    embeddings: Floats  # K x E


@torch.inference_mode()
def observe(
    networks: Networks, pictures: Pictures, indices: Sequence[int], views: Sequence[View | None]
) -> list[Observation]:
    detections = networks.detector.find(pictures, indices)
    landmarks = networks.landmarks.locate(pictures, indices)
    densities = download(networks.density.grade(pictures, np.array(indices)))
    counts = [len(found.logits) for found in detections]
    boxes = np.concatenate([found.boxes_mm for found in detections])
    table: Floats = np.empty((0, 2 + len(Birads)))
    if len(boxes):
        seen = networks.masses.describe(pictures, np.repeat(indices, counts), boxes)
        cues = [marks.cues(found.boxes_mm) for marks, found in zip(landmarks, detections, strict=True)]
        is_mlo = np.repeat([view is View.MLO for view in views], counts)
        device = seen.features.device
        embeddings = networks.matcher(
            seen.features, upload(np.concatenate(cues), device), upload(is_mlo, device)
        )
        table = download(torch.column_stack([seen.is_mass, seen.malignant, seen.birads, embeddings]))
    return [
        Observation(
            landmarks=marks,
            density=density,
            boxes_mm=found.boxes_mm,
            evidence=np.column_stack([found.logits, rows[:, :2]]),
            malignant=rows[:, 1],
            birads=rows[:, 2 : 2 + len(Birads)],
            embeddings=rows[:, 2 + len(Birads) :],
        )
        for found, marks, density, rows in zip(
            detections, landmarks, densities, np.split(table, np.cumsum(counts)[:-1]), strict=True
        )
    ]
