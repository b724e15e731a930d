"""Windows of a person's consecutive check-ins, batched for a network."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Sequences
from mobility_core.durations import HOUR


class Batch(NamedTuple):
    """Windows side by side, each padded with copies of its last check-in."""

    cell: Tensor  # (windows, steps)
    local_hours: Tensor  # since 1970, (windows, steps)
    gap_hours: Tensor  # since the person's previous check-in, (windows, steps)
    person: Tensor  # the network's row for the person, or 0 for a stranger, (windows,)
    window: Tensor  # where a prediction is wanted: in which window, (outputs,)
    step: Tensor  # and after which step of it, (outputs,)


@dataclass(frozen=True, eq=False)
class Windows:
    """Each of `rows` (ascending) is read in the window that begins at its entry in `starts`."""

    rows: Ints
    starts: Ints

    @classmethod
    def for_scoring(cls, sequences: Sequences, rows: Ints, length: int) -> Self:
        """Windows overlap by half, so a row follows at least half a window of its history.

        A row's window depends on its position alone, not on what else is asked.
        """
        first, half = sequences.first[rows], length // 2
        return cls(rows, first + np.maximum((rows - first) // half - 1, 0) * half)

    @classmethod
    def for_training(
        cls, sequences: Sequences, rows: Ints, length: int, random: np.random.Generator
    ) -> Self:
        """Windows do not overlap, and are cut at new places in every epoch."""
        first = sequences.first[rows]
        shift = random.integers(length, size=len(sequences.users))[sequences.person[rows]]
        return cls(rows, first + np.maximum((rows - first + shift) // length * length - shift, 0))

    def groups(self, steps: int, random: np.random.Generator | None = None) -> list[Ints]:
        """Positions in `rows`, in batches of about `steps`. Windows of like length go together."""
        begins = np.flatnonzero(np.diff(self.starts, prepend=-1))
        ends = np.r_[begins[1:], len(self.rows)]
        lengths = self.rows[ends - 1] - self.starts[begins] + 1
        order = np.arange(len(begins)) if random is None else random.permutation(len(begins))
        order = order[np.argsort(lengths[order], kind="stable")]
        cuts = np.flatnonzero(np.diff((np.cumsum(lengths[order]) - 1) // steps)) + 1
        groups = [
            np.concatenate([np.arange(begins[each], ends[each]) for each in windows])
            for windows in np.split(order, cuts)
        ]
        return groups if random is None else [groups[i] for i in random.permutation(len(groups))]

    def batch(self, group: Ints, sequences: Sequences, person: Ints, device: torch.device) -> Batch:
        starts, window = np.unique(self.starts[group], return_inverse=True)
        step = self.rows[group] - self.starts[group]
        last = np.zeros_like(starts)
        np.maximum.at(last, window, step)
        rows = starts[:, None] + np.minimum(np.arange(step.max() + 1), last[:, None])

        def as_long(numbers: Ints | Floats) -> Tensor:
            return torch.as_tensor(numbers.astype(np.int64), device=device)

        return Batch(
            cell=as_long(sequences.cell[rows]),
            local_hours=as_long(sequences.local_s[rows] // HOUR),
            gap_hours=torch.tensor(
                sequences.gap_s[rows] / HOUR, dtype=torch.float32, device=device
            ),
            person=as_long(person[starts]),
            window=as_long(window),
            step=as_long(step),
        )
