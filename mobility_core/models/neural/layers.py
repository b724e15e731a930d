"""Pieces that several networks share."""

import torch
from torch import Tensor, nn

from mobility_core.models.neural.tree_lstm import tree_lstm
from mobility_core.models.neural.windows import Batch
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import EARTH_RADIUS_KM

N_SLOTS = 48
TRAJECTORY_GAP_HOURS = 10


def slots(local_hours: Tensor) -> Tensor:
    """The hour of the day, plus 24 at weekends. 1970 began on a Thursday."""
    return local_hours % 24 + 24 * ((local_hours // 24 + 3) % 7 >= 5)


def trajectory_numbers(batch: Batch) -> Tensor:
    """Which trajectory of its window each step belongs to, from 0: (windows, steps)."""
    opens = (batch.gap_hours > TRAJECTORY_GAP_HOURS).cumsum(dim=1)
    return opens - opens[:, :1]


def leading_to_outputs(batch: Batch, trajectory: Tensor) -> Tensor:
    """Whether a prediction is wanted at each step, or at a later step of the same trajectory."""
    last = torch.full_like(trajectory, -1)  # by window and trajectory
    where = batch.window * last.shape[1] + trajectory[batch.window, batch.step]
    last.view(-1).scatter_reduce_(0, where, batch.step, "amax")
    return torch.arange(last.shape[1], device=last.device) <= last.gather(1, trajectory)


def per_trajectory(lstm: nn.LSTM, steps: Tensor, trajectory: Tensor, needed: Tensor) -> Tensor:
    """Run `lstm` over (windows, steps, size), from a zero state in each trajectory."""
    opens = trajectory.diff(dim=1, prepend=trajectory[:, :1] - 1) > 0
    previous = torch.where(opens, -1, torch.arange(steps.shape[1], device=steps.device) - 1)
    input_weight, parent_weight, *biases = lstm.parameters()
    return tree_lstm(steps, previous, needed, (input_weight, parent_weight, torch.add(*biases)))


def masked_softmax(scores: Tensor, allowed: Tensor) -> Tensor:
    """Over the last axis. Where nothing is allowed, all weights are zero."""
    return scores.masked_fill(~allowed, -1e9).softmax(dim=-1) * allowed


def lstm_layer(input_size: int, hidden_size: int) -> nn.LSTM:
    """An LSTM that is initialised as in DeepMove and LSTPM."""
    lstm = nn.LSTM(input_size, hidden_size, batch_first=True)
    for name, weights in lstm.named_parameters():
        starts = {"weight_ih_l0": nn.init.xavier_uniform_, "weight_hh_l0": nn.init.orthogonal_}
        starts.get(name, nn.init.zeros_)(weights)
    return lstm


class CellAndSlot(nn.Module):
    """Embeds a check-in by concatenating the embeddings of its cell and its time slot."""

    def __init__(self, n_cells: int, cell_size: int, slot_size: int) -> None:
        super().__init__()
        self.cells = nn.Embedding(n_cells, cell_size)
        self.slots = nn.Embedding(N_SLOTS, slot_size)
        self.size = cell_size + slot_size

    def forward(self, batch: Batch) -> Tensor:
        return torch.cat([self.cells(batch.cell), self.slots(slots(batch.local_hours))], dim=-1)


class Distances(nn.Module):
    """Kilometres between every two steps of a window: (windows, steps, steps)."""

    def __init__(self, cells: Cells) -> None:
        super().__init__()
        self.vectors = nn.Buffer(torch.tensor(cells.vectors, dtype=torch.float32))

    def forward(self, batch: Batch) -> Tensor:
        points = self.vectors[batch.cell]
        chords = (points.unsqueeze(1) - points.unsqueeze(2)).norm(dim=-1)
        return 2 * EARTH_RADIUS_KM * (chords / 2).clamp(max=1).asin()
