"""Features of a person's earlier check-ins, from a sample whose size does not grow with them."""

from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from torch import Tensor

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Sequences
from mobility_core.durations import DAY, HOUR
from mobility_core.models.fusion.clock import WAVES, clock, log_time
from mobility_core.models.simulator.crowd import Crowd, part_of_day

N_RECENT, N_OLDER = 48, 48  # memories: the latest check-ins, and some spread over all the rest
N_PERSON, N_ROUTINE, N_MOMENT, N_MEMORY = 51, 15, 19, 17  # features
CONCENTRATION = 100  # of a von Mises kernel on the time of day, about 23 minutes either way


class Memory:
    """A sample of the check-ins up to each of `rows`, newest first. Arrays are (queries, memories).

    Each person has been observed since `start_s`, and their first check-in after it is `first`.
    Their `anchor` is their `home`. If that is unknown (-1), it is their most visited place.
    """

    def __init__(
        self,
        crowd: Crowd,
        sequences: Sequences,
        rows: Ints,
        first: Ints,
        start_s: Floats,
        home: Ints | int = -1,
    ) -> None:
        self.crowd, self.length = crowd, rows - first + 1
        self.time_s = sequences.time_s[rows]
        self.arrived = sequences.linked[rows]  # false at the start of a trip
        self.observed_s = self.time_s - start_s
        length, slot = self.length[:, None], np.arange(min(self.length.max(), N_RECENT + N_OLDER))
        stride = np.where(slot < N_RECENT, 1, np.maximum((length - N_RECENT) / N_OLDER, 1))
        back = np.minimum(slot, N_RECENT) + ((slot - N_RECENT).clip(0) * stride).astype(int)
        self.weight = (stride * (back < length)).astype(np.float32)  # check-ins that it stands for
        self.back = np.minimum(back, length - 1)

        past, self.moved = rows[:, None] - self.back, back < length - 1
        self.cell, self.origin = sequences.cell[past], sequences.cell[past - self.moved]
        time_s = sequences.time_s[past]
        self.age_s = (time_s[:, :1] - time_s).astype(np.float32)
        self.local_s = time_s + 60.0 * sequences.utc_offset_min[past]
        before_s = np.where(self.moved, sequences.time_s[past - 1], start_s[:, None])
        self.gap = log_time(time_s - before_s)

        cell = torch.as_tensor(self.cell).long()
        remembered = torch.as_tensor(self.weight > 0).byte()
        visits = remembered.new_zeros(len(rows), len(crowd.visitors))
        self.visits = visits.scatter_add_(1, cell, remembered).gather(1, cell).float().numpy()
        self.cell_visits = visits.numpy()  # the remembered visits to each cell, (queries, cells)
        self.here = self.cell[:, :1]
        self.home = np.broadcast_to(home, len(rows))[:, None]
        most_visited = np.take_along_axis(self.cell, self.visits.argmax(axis=1)[:, None], 1)
        self.anchor = np.where(self.home >= 0, self.home, most_visited)
        self.known = np.c_[self.cell, self.anchor]  # the places to which they can go back
        self.ring = crowd.rings.between(self.here, self.cell).astype(np.float32)
        self.from_anchor = crowd.rings.between(self.anchor, self.cell).astype(np.float32) / 6
        self.log_popularity = np.log(crowd.visitors[self.cell] / crowd.visitors.mean())

    @cached_property
    def new_moves(self) -> csr_array:
        """The people who went from here to each cell that is not remembered: (queries, cells)."""
        moves = self.crowd.moves[self.here[:, 0]]
        moves.data *= self.cell_visits[moves.tocoo().coords] == 0
        moves.eliminate_zeros()
        return moves

    def person_features(self, span_fraction: Floats) -> Tensor:
        """The time, and the person's pace, range and habits: (queries, features)."""
        rings, now, remembered = self.crowd.rings, clock(self.local_s[:, 0]), self.weight > 0
        jump = rings.between(self.origin, self.cell).astype(np.float32) / 6
        from_anchor = self.from_anchor
        stayed, n = (jump == 0) & self.moved, remembered.sum(axis=1)
        even = self.weight / self.weight.sum(axis=1, keepdims=True)
        decayed = remembered * np.exp(-self.back.astype(np.float32) / 6) / 6

        def mean(values: ArrayLike, weights: Floats = even) -> Floats:
            return np.einsum("qm,qm->q", np.asarray(values, np.float32), weights)

        latest = [each.take([0, 1, 2], axis=1, mode="clip").T for each in (self.gap, jump)]
        places = mean(1 / self.visits, remembered.astype(np.float32))
        phase = self._phase(self.local_s[:, 0], DAY)
        return _stack(
            *(wave(n * now[0]) for wave in WAVES for n in (1, 2, 3)),
            *(wave(now[1]) for wave in WAVES),
            now[2],
            np.log(self.length.clip(max=1000)) / 2 - 1,
            2 / self.length,
            self.arrived,
            log_time(self.observed_s),
            *(np.tanh(8 * (span_fraction - knot)) for knot in np.linspace(0.05, 0.95, 7)),
            *np.concatenate(latest),
            *(mean(self.gap, each) for each in (even, decayed)),
            *(2 * mean((self.gap > each) & self.moved) for each in (-1, 0, 1)),
            log_time(self.observed_s / self.length),
            mean(self.age_s < 4 * HOUR, decayed),
            *(2 * mean(wave(phase)) for wave in WAVES),
            2 * np.log(places / n),
            *(3 * mean(self.visits == 1, each) for each in (even, decayed)),
            *(3 * mean(stayed, each) for each in (even, decayed)),
            3 * self.visits.max(axis=1) / n,
            np.log(self.visits[:, 0]),
            mean(jump),
            mean(from_anchor),
            mean(from_anchor**2) / 2,
            from_anchor[:, 0],
            mean(self.ring) / 6,
            self.log_popularity[:, 0] / 2,
            mean(self.log_popularity) / 2,
            np.log1p(self.new_moves.sum(axis=1)) / 3,
            from_anchor[:, 0] == 0,
        )

    def routine_features(self, waits_s: Floats) -> Tensor:
        """How often the person checked in at the time when each wait ends: (queries, waits, n)."""
        due_s, now_s = self.local_s[:, :1] + waits_s, self.local_s[:, :1]
        days = (waits_s / DAY).astype(np.float32)[..., None]
        days = days + ((now_s - self.local_s) / DAY).astype(np.float32)[:, None]
        whole = np.rint(days)
        kernel = np.exp(np.maximum(-2 * np.pi**2 * CONCENTRATION * (days - whole) ** 2, -30))
        kernel *= whole > 0
        remembered = (self.weight > 0).astype(np.float32)
        kinds = [remembered, remembered * (self.origin == self.here), remembered * 0.9**self.back]
        counts = kernel @ np.stack(kinds, axis=2, dtype=np.float32)
        weekly = (kernel * (np.rint(whole / 7) * 7 == whole)) @ remembered[..., None]
        wait, due = log_time(waits_s), 2 * np.pi * due_s / DAY
        return _stack(
            *np.log(0.3 + np.moveaxis(np.concatenate([counts, weekly], axis=2), 2, 0)),
            np.log1p(counts[..., 0]) * np.tanh(3 * wait),
            *(np.tanh(3 * (wait - knot)) for knot in np.linspace(-1, 1.5, 6)),
            *(wave(n * due) for wave in WAVES for n in (1, 2)),
        )

    def wait_features(self, wait_s: Floats) -> Tensor:
        """The wait, which may be NaN, and the time at which it ends: (queries, features)."""
        known, wait_s = ~np.isnan(wait_s), np.nan_to_num(wait_s)
        wait, due = log_time(wait_s), clock(self.local_s[:, 0] + wait_s)
        return _stack(
            known,
            known * wait,
            *(known * np.tanh(3 * (wait - knot)) for knot in np.linspace(-2, 2, 10)),
            *(wave(n * due[0]) for wave in WAVES for n in (1, 2)),
            due[2],
            self.arrived,
            self._log_lift(wait_s)[:, 0],
        )

    def memory_features(self, wait_s: Floats) -> Tensor:
        """How each memory compares with the next check-in: (queries, memories, features)."""
        wait_s = np.nan_to_num(wait_s)
        day, week = (np.cos(self._phase(self.local_s[:, 0] + wait_s, n * DAY)) for n in (1, 7))
        return _stack(
            np.log1p(self.back, dtype=np.float32) / 2 - 1,
            log_time(self.age_s + wait_s[:, None].astype(np.float32)) - 1,
            day,
            np.exp(8 * (day - 1)),
            2 * np.exp(CONCENTRATION * (day - 1)),
            np.exp(8 * (week - 1)),
            np.abs(self.gap - log_time(wait_s)[:, None]),
            self.cell == self.here,
            self.cell == self.origin[:, :1],
            self.cell == self.anchor,
            (self.origin == self.here) & self.moved,
            np.log(self.visits) - 1,
            self.visits == 1,
            self.ring / 6 - 1,
            self.from_anchor - 1,
            self.log_popularity / 2,
            self._log_lift(wait_s),
        )

    def _log_lift(self, wait_s: Floats) -> Floats:
        """How much busier than usual each memory's place is when the wait ends, as a logarithm."""
        part = part_of_day(self.local_s[:, :1] + wait_s[:, None])
        return 2 * np.log(self.crowd.lift[part, self.cell])

    def _phase(self, local_s: Floats, period_s: float) -> Floats:
        """The phase angle from each memory to a time, in a cycle of `period_s`."""
        return ((local_s[:, None] - self.local_s) * (2 * np.pi / period_s)).astype(np.float32)


def _stack(*features: ArrayLike) -> Tensor:
    return torch.from_numpy(np.array(features, np.float32)).movedim(0, -1)
