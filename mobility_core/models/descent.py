"""The training loop and the optimiser that all the torch models share.

`Adam` wraps torch's functional form, because the classes in `torch.optim` take two seconds to
import torch's compiler. They also query the GPU at each step even when the weights are on the CPU,
which fails if the GPU is busy.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

BETA1, EPSILON = 0.9, 1e-8
WARM_UP_STEPS = 10


def descend(
    losses: Iterable[Tensor],
    optimisers: Sequence["Adam"],
    max_norm: float | None = None,
    schedule: Callable[[int], float] = lambda _: 1.0,
) -> Iterator[int]:
    """Take one optimiser step on each loss in turn, and yield the step's number, from 1.

    Each loss must be computed only when it is asked for, as by a generator. The dense gradients
    are clipped together to `max_norm`. `schedule` gives a step's factor on the learning rates.
    """
    weights = [each for optimiser in optimisers for each in optimiser.weights]
    for step, loss in enumerate(losses, 1):
        loss.backward()
        if max_norm:
            dense = [each for each in weights if each.grad is not None and not each.grad.is_sparse]
            torch.nn.utils.clip_grad_norm_(dense, max_norm)
        for optimiser in optimisers:
            optimiser.step(schedule(step))
        yield step


def linear_decay(n_steps: int) -> Callable[[int], float]:
    """A schedule that warms up, and then decays linearly to zero."""
    return lambda step: min(step / WARM_UP_STEPS, 1 - (step - 1) / n_steps)


class Adam:
    """Like `torch.optim.Adam`. For a sparse gradient it is like `SparseAdam`.

    `decoupled_decay` is the weight decay of `AdamW`.
    """

    def __init__(
        self,
        weights: Iterable[Tensor],
        rate: float,
        weight_decay: float = 0,
        decoupled_decay: float = 0,
        beta2: float = 0.999,
    ) -> None:
        self.weights, self.rate, self.beta2 = list(weights), rate, beta2
        self.weight_decay, self.decoupled_decay = weight_decay, decoupled_decay
        self._states = [
            (each, torch.zeros_like(each), torch.zeros_like(each), each.new_zeros(()))
            for each in self.weights
        ]

    @torch.no_grad()
    def step(self, factor: float = 1.0) -> None:
        """Update the weights at `factor` times the learning rate, and clear their gradients."""
        rate = self.rate * factor
        for weights, mean, square, steps in self._states:
            if (gradient := weights.grad) is None:
                continue
            if gradient.is_sparse:
                gradient = gradient.coalesce()
                rows = gradient.indices()[0]
                touched = weights[rows], mean[rows], square[rows]
                # `SparseAdam` adds epsilon before it corrects the bias.
                epsilon = EPSILON / (1 - self.beta2 ** (steps.item() + 1)) ** 0.5
                self._update(gradient.values(), steps, rate, epsilon, touched)
                weights[rows], mean[rows], square[rows] = touched
            else:
                self._update(gradient, steps, rate, EPSILON, (weights, mean, square))
            weights.grad = None

    def _update(
        self, gradient: Tensor, steps: Tensor, rate: float, eps: float, state: tuple[Tensor, ...]
    ) -> None:
        weights, mean, square = state
        if self.decoupled_decay:
            weights *= 1 - rate * self.decoupled_decay
        adam(
            *([weights], [gradient], [mean], [square], [], [steps]),
            fused=True,
            amsgrad=False,
            beta1=BETA1,
            beta2=self.beta2,
            lr=rate,
            weight_decay=self.weight_decay,
            eps=eps,
            maximize=False,
        )
