"""Where training runs: the device, its precision, and how many processes share the work."""

import ctypes
import logging
import os
import platform
from typing import Literal

import cv2
import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.strategies.ddp import DDPStrategy

from corvet.domain.recipe import Recipe
from corvet.errors import CorvetError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h
CLUSTER_VARIABLES = ("MASTER_ADDR", "MASTER_PORT", "NODE_RANK")

logging.getLogger("lightning.fabric").setLevel(logging.ERROR)


def make_fabric(recipe: Recipe) -> Fabric:
    gpus = 0 if recipe.device == "cpu" else torch.cuda.device_count()
    if recipe.device == "cuda" and not gpus:
        raise CorvetError("params.yaml asks for `device: cuda` and there is no GPU. Use `auto`.")
    if 0 < gpus < recipe.processes:
        raise CorvetError(
            f"params.yaml asks for {recipe.processes} processes, and each needs a GPU of its own. "
            f"Set `processes` to {gpus}."
        )
    unset = [name for name in CLUSTER_VARIABLES if name not in os.environ]
    if recipe.machines > 1 and unset:
        raise CorvetError(
            f"params.yaml asks for {recipe.machines} machines. Set {', '.join(unset)} on each."
        )
    # Some encoders keep layers that their features do not use.
    shared = DDPStrategy(start_method="spawn", find_unused_parameters=True)
    return Fabric(
        accelerator="cuda" if gpus else "cpu",
        devices=recipe.processes,
        num_nodes=recipe.machines,
        strategy=shared if recipe.workers > 1 else "auto",
        precision=_precision(recipe, on_gpu=bool(gpus)),
        plugins=LightningEnvironment(),  # or a job scheduler's variables would override the recipe
    )


def tune_process(fabric: Fabric) -> None:
    if fabric.device.type == "cuda":
        torch.backends.cudnn.benchmark = True
        cv2.setNumThreads(0)  # its thread pool does not survive the loaders' fork
    # glibc returns each large tensor to the system and faults it in again: a third of a step.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)


def loader_processes(fabric: Fabric, recipe: Recipe) -> int:
    """Choose how many processes load data. On a CPU, they would only slow the network."""
    if fabric.device.type == "cpu":
        return 0
    return min(12, max(1, (os.process_cpu_count() or 1) // recipe.processes - 1))


def _precision(recipe: Recipe, *, on_gpu: bool) -> Literal["32-true", "16-mixed", "bf16-mixed"]:
    if recipe.precision == "full" or (recipe.precision == "auto" and not on_gpu):
        return "32-true"
    if on_gpu and not torch.cuda.is_bf16_supported(including_emulation=False):
        return "16-mixed"
    return "bf16-mixed"
