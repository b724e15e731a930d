"""LSTPM (Sun et al., AAAI 2020): long-term and short-term preferences, modelled apart."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import selu

from mobility_core.dataset import Dataset, Part
from mobility_core.durations import HOUR
from mobility_core.models.neural import layers
from mobility_core.models.neural.base import NetworkModel
from mobility_core.models.neural.training import Network
from mobility_core.models.neural.tree_lstm import tree_lstm
from mobility_core.models.neural.windows import Batch
from mobility_core.progress import Progress


@dataclass(eq=False)
class Lstpm(NetworkModel):
    """The model that its authors released, with two data leaks fixed and a bounded history.

    The query is the mean of the trajectory so far, not of the whole trajectory. The similarity of
    time slots comes from training rows only. The history is limited to the window.
    """

    cell_size: int = 500
    hidden_size: int = 500
    window: int = 128

    def _build(self) -> Network:
        return LstpmNetwork(self)

    def _pretrain(self, network: Network, data: Dataset, progress: Progress) -> None:
        """The Jaccard index of the cells visited in each pair of time slots."""
        assert isinstance(network, LstpmNetwork)
        rows = data.sequences[data.parts == Part.TRAIN]
        visited = torch.zeros(layers.N_SLOTS, len(self.domain.cells))
        slot = layers.slots(torch.as_tensor(rows.local_s // HOUR).long())
        visited[slot, rows.cell.astype(np.int64)] = 1
        both, each = visited @ visited.T, visited.sum(dim=1)
        network.slot_likeness.copy_(both / (each + each.unsqueeze(1) - both).clamp(min=1))


class LstpmNetwork(Network):
    def __init__(self, model: Lstpm) -> None:
        n_cells, size = len(model.domain.cells), model.hidden_size
        super().__init__(2 * size, n_cells, model.dropout)
        self.cells = nn.Embedding(n_cells, model.cell_size)
        self.distances = layers.Distances(model.domain.cells)
        self.slot_likeness = nn.Buffer(torch.zeros(layers.N_SLOTS, layers.N_SLOTS))
        self.current = layers.lstm_layer(model.cell_size, size)
        self.history = layers.lstm_layer(model.cell_size, size)
        self.dilated_input = nn.Linear(model.cell_size, 4 * size)
        self.dilated_parent = nn.Linear(size, 4 * size, bias=False)
        self.recalled = nn.Linear(size, size)

    def forward(self, batch: Batch) -> Tensor:
        steps, trajectory = self.dropout(self.cells(batch.cell)), layers.trajectory_numbers(batch)
        km = self.distances(batch).clamp(min=1)  # (windows, now, then)
        so_far = (trajectory.unsqueeze(1) == trajectory.unsqueeze(2)).tril()
        needed = layers.leading_to_outputs(batch, trajectory)
        current = layers.per_trajectory(self.current, steps, trajectory, needed)
        short = (selu(current) + selu(self._dilated(steps, km, so_far.tril(-1), needed))) / 2

        # An earlier trajectory is a weighted mean of its states, so every product with it is a
        # sum over its steps, and no (now, trajectories, size) array is needed.
        history, _ = self.history(steps)
        member = nn.functional.one_hot(trajectory).float()  # (windows, then, trajectories)
        slot = layers.slots(batch.local_hours)
        weight = self.slot_likeness[slot.unsqueeze(2), slot.unsqueeze(1)].exp()
        weight = weight / (weight @ member @ member.mT)
        earlier = torch.arange(member.shape[2], device=km.device) < trajectory.unsqueeze(2)

        def recall(query: Tensor, divisor: Tensor | float) -> Tensor:
            scores = (weight * (query @ history.mT)) @ member / divisor
            return (layers.masked_softmax(scores, earlier) @ member.mT * weight) @ history

        first = selu(self.recalled(recall(so_far / so_far.sum(2, keepdim=True) @ current, 1)))
        mean_km = (km @ member / member.sum(1, keepdim=True).clamp(min=1)).clamp(min=1)
        return torch.cat([selu(recall((first + current) / 2, mean_km)), short], dim=-1)

    def _dilated(self, steps: Tensor, km: Tensor, before: Tensor, needed: Tensor) -> Tensor:
        """An LSTM in which a step follows the nearest earlier one, the latest if several tie."""
        nearest = steps.shape[1] - 1 - km.masked_fill(~before, torch.inf).flip(2).argmin(2)
        weights = self.dilated_input.weight, self.dilated_parent.weight, self.dilated_input.bias
        return tree_lstm(steps, nearest.masked_fill(~before.any(2), -1), needed, weights, "ifog")
