"""Training on a GPU where one works, and on the CPU otherwise."""

import warnings
from collections.abc import Callable
from typing import TypeVar

import torch

from mobility_core.progress import Progress

CPU, GPU = torch.device("cpu"), torch.device("cuda")

T = TypeVar("T")


def on_best_device(work: Callable[[torch.device, Progress], T], progress: Progress) -> T:
    """Run `work` on the GPU if there is one. If that fails, say so and start again on the CPU.

    A test beforehand is not enough: memory can run out at any step, or one kernel may be missing.
    """
    if not torch.cuda.is_available():
        return work(CPU, progress)
    try:
        return work(GPU, progress)
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).strip().partition("\n")[0]
    warnings.warn(f"The GPU could not be used, so the CPU is training: {cause}", stacklevel=2)
    return work(CPU, lambda share, doing: progress(share, f"{doing} (on the CPU: the GPU failed)"))
