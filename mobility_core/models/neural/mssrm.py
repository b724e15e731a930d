"""MSSRM: Node2Vec and Time2Vec, an LSTM, self-attention, and a term per person (Eq. 7 to 29)."""

import math
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Part, Sequences
from mobility_core.durations import HOUR
from mobility_core.models.neural import node2vec
from mobility_core.models.neural.base import NetworkModel
from mobility_core.models.neural.devices import CPU
from mobility_core.models.neural.training import Network, Schedule
from mobility_core.models.neural.windows import Batch, Windows
from mobility_core.progress import Progress

PAPER_WIDTH = 512
STARTING_PERIODS_HOURS = (24, 24, 12, 12, 8, 168, 168, 84, 6)


@dataclass(eq=False)
class MssrmA(NetworkModel):
    """The paper's first ablation: its two embeddings and the LSTM.

    Sizes that are not given are about 4 sqrt(cells), from 64 to 512. The paper's are
    `cell_size=500` and `hidden_size=512`. Unless a rate is given, a narrower network learns faster
    in proportion.
    """

    learning_rate: float = 0.0  # 0 chooses it from the hidden size
    cell_size: int | None = None
    time_size: int = 10
    hidden_size: int | None = None
    walk_return: float = 0.25  # p
    walk_in_out: float = 0.25  # q
    walk_length: int = 80

    @property
    def sizes(self) -> tuple[int, int]:
        """The sizes of a cell's embedding and of the hidden state."""
        return self.cell_size or self.width_, self.hidden_size or self.width_

    def _fit(self, data: Dataset, progress: Progress) -> None:
        # A multiple of 32, so that the number of attention heads divides it.
        self.width_: int = min(32 * max(round(len(data.cells) ** 0.5 / 8), 2), PAPER_WIDTH)
        super()._fit(data, progress)

    def _schedule(self) -> Schedule:
        usual = Schedule.learning_rate * max(PAPER_WIDTH / self.sizes[1], 1)
        return replace(self, learning_rate=self.learning_rate or usual)

    def _build(self) -> Network:
        return Recurrent(self)

    def _pretrain(self, network: Network, data: Dataset, progress: Progress) -> None:
        assert isinstance(network, Recurrent)
        arrived, n_cells = data.targets(Part.TRAIN), len(self.domain.cells)
        if not len(arrived):
            return
        edges = data.sequences.cell[arrived - 1], data.sequences.cell[arrived]
        graph = csr_array((np.ones(len(arrived)), edges), shape=(n_cells, n_cells))
        random = np.random.default_rng(data.seed)
        path = node2vec.walks(graph, self.walk_return, self.walk_in_out, self.walk_length, random)
        steps = min(30 + n_cells // 40, 150, self.max_steps // 10)
        noise = network.cells.weight.data
        vectors = node2vec.embed(path, 0.02 * noise, steps, random, progress)
        # Some noise stays, or cells with the same neighbours would start as the same vector.
        network.cells.weight.data = 0.3 * vectors / vectors.std() + 0.1 * noise


@dataclass(eq=False)
class MssrmU(MssrmA):
    """The second ablation: with self-attention, but no term per person."""

    heads: int = 8

    @torch.no_grad()
    def attention(self, history: Sequences, row: int) -> Floats:
        """The weight, averaged over heads, of each row of the window that ends at `row`."""
        network = self._network
        assert isinstance(network, Attentive)
        windows = Windows.for_scoring(history, np.array([row]), self.window)
        batch = windows.batch(np.array([0]), history, self._person(history), CPU)
        return network.last_weights(batch)[0].numpy()

    def _build(self) -> Network:
        return Attentive(self)


@dataclass(eq=False)
class Mssrm(MssrmU):
    """The whole model.

    Where the paper is silent: attention is causal, and is added to the LSTM's state rather than
    replacing it; a window runs back into the person's earlier trajectories; and a stranger's own
    term is zero.
    """

    def _build(self) -> Network:
        return Personal(self)


class Recurrent(Network):
    """Eq. 19, 20 and 27."""

    def __init__(self, model: MssrmA) -> None:
        n_cells, (cell_size, size) = len(model.domain.cells), model.sizes
        super().__init__(size, n_cells, model.dropout)
        self.cells = nn.Embedding(n_cells, cell_size)
        self.time = Time2Vec(model.time_size, model.domain.start_s, model.domain.end_s)
        self.lstm = nn.LSTM(cell_size + model.time_size, size, batch_first=True)

    def forward(self, batch: Batch) -> Tensor:
        steps = torch.cat([self.cells(batch.cell), self.time(batch.local_hours)], dim=-1)
        return self.lstm(self.dropout(steps))[0]


class Attentive(Recurrent):
    """Eq. 21 to 26."""

    def __init__(self, model: MssrmU) -> None:
        super().__init__(model)
        self.attention = nn.MultiheadAttention(
            model.sizes[1], model.heads, bias=False, batch_first=True
        )

    def forward(self, batch: Batch) -> Tensor:
        states = super().forward(batch)
        later = nn.Transformer.generate_square_subsequent_mask(states.shape[1], states.device)
        context, _ = self.attention(
            states, states, states, attn_mask=later, is_causal=True, need_weights=False
        )
        return states + context

    def last_weights(self, batch: Batch) -> Tensor:
        """What the last step attends to: (windows, steps)."""
        states = super().forward(batch)
        return self.attention(states[:, -1:], states, states)[1][:, 0]


class Personal(Attentive):
    """Eq. 28."""

    def __init__(self, model: Mssrm) -> None:
        super().__init__(model)
        n_rows, n_cells = len(model.users_) + 1, len(model.domain.cells)
        self.personal = nn.Embedding(n_rows, n_cells, padding_idx=0, sparse=True)
        nn.init.zeros_(self.personal.weight)

    def logits(self, states: Tensor, person: Tensor) -> Tensor:
        people, whose = person.unique(return_inverse=True)  # keeps the sparse gradient small
        return super().logits(states, person) + self.personal(people)[whose]


class Time2Vec(nn.Module):
    """Eq. 16, on whole hours: one linear term, and sines of learned frequency and phase.

    Time is measured in spans of the training data, so that a step of Adam shifts a phase only a
    little. The linear term stops at the ends of that span, as it would otherwise grow without
    limit for a history from another year.
    """

    def __init__(self, size: int, start_s: float, end_s: float) -> None:
        super().__init__()
        self.start_hours, self.span_hours = int(start_s // HOUR), max((end_s - start_s) / HOUR, 24)
        self.periods = np.resize(STARTING_PERIODS_HOURS, size - 1).tolist()
        self.frequency = nn.Parameter(torch.zeros(size))  # beyond the starting frequency
        self.phase = nn.Parameter(torch.arange(size) * math.pi / 2)

    def forward(self, local_hours: Tensor) -> Tensor:
        hours = (local_hours - self.start_hours).unsqueeze(-1)
        periods = hours.new_tensor(self.periods)
        drift = self.frequency * (hours / self.span_hours).clamp(0, 1) + self.phase
        waves = torch.sin(2 * math.pi * (hours % periods) / periods + drift[..., 1:])
        return torch.cat([drift[..., :1], waves], dim=-1)
