"""One of two processes. It saves its gradients on the whole batch alone, and then on its half of it."""

import sys
from pathlib import Path

import torch
from torch import distributed

from msvcl_core.networks.backbone import Backbone
from msvcl_training.augment.source import PatchSource
from msvcl_training.engine import processes
from msvcl_training.engine.loop import Trainer
from msvcl_training.pretrain.objectives import OBJECTIVES
from msvcl_training.pretrain.task import ContrastiveBatch, ContrastiveTask

folder, rank = Path(sys.argv[1]), int(sys.argv[2])
architecture, schedule, whole = torch.load(folder / "batch.pt", weights_only=False)


def save_gradients():
    batch = ContrastiveBatch(*(part.chunk(processes.count())[processes.rank()] for part in whole))
    for objective in OBJECTIVES:
        torch.manual_seed(0)
        settings = schedule.model_copy(update={"objective": objective})
        task = ContrastiveTask(Backbone(architecture.detector.backbone), [], PatchSource(None), settings)
        trainer = Trainer("pretrain", task, settings, 0, torch.device("cpu"))
        sum(trainer.module(batch).values()).backward()
        gradients = torch.cat([weight.grad.ravel() for weight in task.parameters() if weight.requires_grad])
        torch.save(gradients, folder / f"{objective}-{processes.count()}-{rank}.pt")


torch.set_num_threads(1)
save_gradients()
distributed.init_process_group("gloo", (folder / "meeting").as_uri(), rank=rank, world_size=2)
save_gradients()
distributed.destroy_process_group()
