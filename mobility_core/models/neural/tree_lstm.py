"""An LSTM in which each step follows any earlier one, or none.

The links form trees, so all the steps at one depth are computed together, with no padding.
"""

from typing import Any

import torch
from torch import Tensor, nn


def tree_lstm(
    steps: Tensor,
    parent: Tensor,
    needed: Tensor,
    weights: tuple[Tensor, Tensor, Tensor],
    gates: str = "ifgo",
) -> Tensor:
    """The state at each of `steps`, (windows, steps, size), and zeros where it is not `needed`.

    `parent` is the step that each follows in its window, or -1. A needed step's parent must be
    needed too. `weights` holds the input weights, the recurrent weights and the bias, with their
    rows in the order of `gates`.
    """
    n_windows, n_steps = parent.shape
    input_weight, parent_weight, bias = weights
    follows, levels = (needed & (parent >= 0)).ravel(), [(needed & (parent < 0)).ravel()]
    parent = (parent + n_steps * torch.arange(n_windows, device=parent.device)[:, None]).ravel()
    while (children := levels[-1][parent] & follows).any():
        levels.append(children)

    order = torch.cat([level.nonzero()[:, 0] for level in levels])
    inputs = nn.functional.linear(steps.flatten(0, 1)[order], input_weight, bias)
    parent_states = [steps.new_zeros(0, parent_weight.shape[1])]
    inputs = _ParentGradient.apply(inputs, parent_weight, parent_states)
    states: list[Tensor] = []
    c = steps.new_zeros(())
    for depth, x in enumerate(inputs.split([int(level.sum()) for level in levels])):
        if depth:
            above = (levels[depth - 1].cumsum(0) - 1)[parent[levels[depth]]]
            h, c = states[-1].index_select(0, above), c.index_select(0, above)
            x = x + nn.functional.linear(h, parent_weight.detach())
            parent_states.append(h.detach())
        gate = dict(zip(gates, x.chunk(4, dim=1), strict=True))
        c = gate["f"].sigmoid() * c + gate["i"].sigmoid() * gate["g"].tanh()
        states.append(gate["o"].sigmoid() * c.tanh())
    everywhere = steps.new_zeros(n_windows * n_steps, c.shape[1])
    return everywhere.index_copy(0, order, torch.cat(states)).unflatten(0, (n_windows, n_steps))


class _ParentGradient(torch.autograd.Function):
    """The identity on the inputs. It computes the recurrent weights' gradient in one product.

    Autograd would allocate a matrix of their size at every depth. A step's input and its recurrent
    term are added, so they share a gradient. The forward pass appends the parents' states to
    `parent_states`.
    """

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, parent_states: list[Tensor]) -> Tensor:
        ctx.parent_states = parent_states
        return inputs.view_as(inputs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        parents = torch.cat(ctx.parent_states)
        return gradient, gradient[len(gradient) - len(parents) :].T @ parents, None
