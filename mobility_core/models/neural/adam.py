"""Adam, through torch's function for it.

Its optimiser classes ask the GPU about its state at each step even when the weights are on the CPU,
which fails if the GPU is busy. They also take two seconds to import torch's compiler.
"""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam

BETA1, EPSILON = 0.9, 1e-8


class Adam:
    """As `torch.optim.Adam`; and for a sparse gradient, as `SparseAdam`, on its rows alone.

    `shrink` is the decoupled weight decay of `AdamW`.
    """

    def __init__(
        self,
        weights: Iterable[Tensor],
        rate: float,
        weight_decay: float = 0,
        shrink: float = 0,
        beta2: float = 0.999,
    ) -> None:
        self.rate, self.weight_decay, self.shrink, self.beta2 = rate, weight_decay, shrink, beta2
        self._states = [
            (each, torch.zeros_like(each), torch.zeros_like(each), each.new_zeros(()))
            for each in weights
        ]

    @torch.no_grad()
    def step(self) -> None:
        """Move the weights by their gradients, and clear those."""
        for weights, mean, square, steps in self._states:
            if (gradient := weights.grad) is None:
                continue
            if gradient.is_sparse:
                gradient = gradient.coalesce()
                rows = gradient.indices()[0]
                touched = weights[rows], mean[rows], square[rows]
                epsilon = (
                    EPSILON / (1 - self.beta2 ** (steps.item() + 1)) ** 0.5
                )  # as `SparseAdam`'s
                self._update(gradient.values(), steps, epsilon, touched)
                weights[rows], mean[rows], square[rows] = touched
            else:
                self._update(gradient, steps, EPSILON, (weights, mean, square))
            weights.grad = None

    def _update(
        self, gradient: Tensor, steps: Tensor, epsilon: float, state: tuple[Tensor, ...]
    ) -> None:
        weights, mean, square = state
        if self.shrink:
            weights *= 1 - self.rate * self.shrink
        adam(
            *([weights], [gradient], [mean], [square], [], [steps]),
            fused=True,
            amsgrad=False,
            beta1=BETA1,
            beta2=self.beta2,
            lr=self.rate,
            weight_decay=self.weight_decay,
            eps=epsilon,
            maximize=False,
        )
