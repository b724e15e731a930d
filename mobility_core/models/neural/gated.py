"""LSTMs with gates for the time and the distance since the last check-in: STGN and SASRM."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mobility_core.models.neural import layers
from mobility_core.models.neural.base import NetworkModel
from mobility_core.models.neural.training import Network
from mobility_core.models.neural.windows import Batch


@dataclass(eq=False)
class Stgn(NetworkModel):
    """STGN with coupled gates (Zhao et al., AAAI 2019).

    Its gaps are those since the previous check-in: the distance to the next would give it away.
    """

    cell_size: int = 128
    hidden_size: int = 128
    learning_rate: float = 4e-3  # at the usual rate, a network this small does not converge in time

    def _build(self) -> Network:
        return StgnNetwork(self)


@dataclass(eq=False)
class Sasrm(NetworkModel):
    """A reconstruction of SASRM without semantics (Zhang et al., IJCNN 2020).

    Neither its code nor its full text was available. This follows its abstract and the MSSRM
    paper's account: one time gate, one distance gate, and attention over the last few states.
    """

    cell_size: int = 500
    slot_size: int = 10
    hidden_size: int = 512
    reach: int = 3  # d_r

    def _build(self) -> Network:
        return SasrmNetwork(self)


class GapGate(nn.Module):
    """The product of a time gate and a distance gate, each sigmoid(A x + sigmoid(gap w) + a).

    With `fading`, w is kept negative, so that a longer gap can only close the gate.
    """

    def __init__(self, input_size: int, size: int, fading: bool = False) -> None:
        super().__init__()
        self.input = nn.Linear(input_size, 2 * size)
        self.slope = nn.Parameter(torch.randn(2, size) * 0.5)
        self.fading = fading

    def forward(self, steps: Tensor, gaps: Tensor) -> Tensor:
        slope = -self.slope.abs() if self.fading else self.slope
        both = self.input(steps).unflatten(-1, (2, -1)) + (gaps.unsqueeze(-1) * slope).sigmoid()
        time, distance = both.sigmoid().unbind(dim=-2)
        return time * distance


def log_gaps(batch: Batch, distances_km: Tensor) -> Tensor:
    """log(1 + hours) and log(1 + km) since the step before: (windows, steps, 2)."""
    km = nn.functional.pad(distances_km.diagonal(1, 1, 2), (1, 0))
    return torch.stack([batch.gap_hours, km], dim=-1).log1p()


class StgnNetwork(Network):
    def __init__(self, model: Stgn) -> None:
        n_cells, size = len(model.domain.cells), model.hidden_size
        super().__init__(size, n_cells, model.dropout)
        self.cells = nn.Embedding(n_cells, model.cell_size)
        self.distances = layers.Distances(model.domain.cells)
        self.input = nn.Linear(model.cell_size, 3 * size)
        self.recurrent = nn.Linear(size, 3 * size, bias=False)
        self.short_term = GapGate(model.cell_size, size, fading=True)
        self.long_term = GapGate(model.cell_size, size)
        self.gaps_to_output = nn.Linear(2, size, bias=False)

    def forward(self, batch: Batch) -> Tensor:
        steps, gaps = self.dropout(self.cells(batch.cell)), log_gaps(batch, self.distances(batch))
        gates = self.short_term(steps, gaps), self.long_term(steps, gaps)
        inputs = (self.input(steps), self.gaps_to_output(gaps), *gates)
        h = c = steps.new_zeros(len(steps), self.recurrent.in_features)
        states = []
        for x, by_gap, short, long in zip(*(each.unbind(1) for each in inputs), strict=True):
            i, candidate, o = (x + self.recurrent(h)).chunk(3, dim=1)
            i, candidate = i.sigmoid(), candidate.tanh()
            h = (o + by_gap).sigmoid() * c.lerp(candidate, i * short).tanh()
            c = c.lerp(long * candidate, i)
            states.append(h)
        return torch.stack(states, dim=1)


class SasrmNetwork(Network):
    def __init__(self, model: Sasrm) -> None:
        n_cells, size = len(model.domain.cells), model.hidden_size
        super().__init__(2 * size, n_cells, model.dropout)
        self.embed = layers.CellAndSlot(n_cells, model.cell_size, model.slot_size)
        self.distances = layers.Distances(model.domain.cells)
        self.input = nn.Linear(self.embed.size, 4 * size)
        self.recurrent = nn.Linear(size, 4 * size, bias=False)
        self.gate = GapGate(self.embed.size, size)
        self.compare = nn.Linear(size, size, bias=False)
        self.reach = model.reach

    def forward(self, batch: Batch) -> Tensor:
        steps = self.dropout(self.embed(batch))
        gates = self.gate(steps, log_gaps(batch, self.distances(batch)))
        h = c = steps.new_zeros(len(steps), self.recurrent.in_features)
        outputs = []
        for x, gate in zip(self.input(steps).unbind(1), gates.unbind(1), strict=True):
            i, f, o, candidate = (x + self.recurrent(h)).chunk(4, dim=1)
            c = f.sigmoid() * c + i.sigmoid() * gate * candidate.tanh()
            h = o.sigmoid() * c.tanh()
            outputs.append(h)
        states = torch.stack(outputs, dim=1)
        scores = states @ self.compare(states).mT
        recent = torch.ones_like(scores[0], dtype=torch.bool).tril().triu(1 - self.reach)
        return torch.cat([states, layers.masked_softmax(scores, recent) @ states], dim=-1)
