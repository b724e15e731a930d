"""What a person's own check-ins say, up to and including the present one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset import Sequences
from mobility_core.durations import DAY, HOUR
from mobility_core.models.fusion.clock import NEVER, clock, log_time
from mobility_core.space.rings import Rings

WAVES = (np.cos, np.sin)
DAY_STARTS_S = 4 * HOUR  # a night out belongs to the evening before


class History:
    """Describes each row once, from that row and earlier ones only. Arrays end in (rows,)."""

    def __init__(self, sequences: Sequences, rings: Rings) -> None:
        self.sequences, self.rings = sequences, rings
        row, cell = np.arange(len(sequences)), sequences.cell.astype(np.int64)
        self.position = row - sequences.first
        self.since_break = row - np.maximum.accumulate(np.where(sequences.linked, 0, row))
        # The cell, then the three before it.
        self.trail = [np.where(self.position >= n, np.roll(cell, n), -1) for n in range(4)]
        self.origin = np.where(self.position > 0, self.trail[1], cell)
        self.ring = rings.between(self.origin, cell)
        self.gap = log_time(sequences.gap_s)
        self.arrived = clock(sequences.local_s)
        self.left = clock(sequences.local_s - sequences.gap_s)

        # How long the person had been away from the cell.
        order = np.lexsort((cell, sequences.person))
        again = (np.diff(cell[order]) == 0) & (np.diff(sequences.person[order]) == 0)
        self.absence = np.full(len(row), NEVER, np.float32)
        self.absence[order[1:][again]] = log_time(np.diff(sequences.time_s[order])[again])


class Recall:
    """The last `window` check-ins before each of some queries, laid end to end without padding.

    A memory is a check-in in a query's window; each window runs from the newest to the oldest.
    A place is a distinct cell in a query's window.
    """

    def __init__(self, history: History, rows: Ints, elapsed_s: Floats, window: int) -> None:
        self.history, self.rows = history, rows
        sequences, n_cells = history.sequences, len(history.rings.cells)

        # (queries,)
        self.known, self.wait_s = ~np.isnan(elapsed_s), np.nan_to_num(elapsed_s)
        self.source = history.trail[0][rows]
        self.length = np.minimum(history.position[rows] + 1, window)
        self.due = clock(sequences.local_s[rows] + self.wait_s)  # now, if the wait is unknown

        # (memories,)
        self.query = self._each_memory(np.arange(len(rows)))
        self.back = np.arange(len(self.query)) - (np.cumsum(self.length) - self.length)[self.query]
        self.past = rows[self.query] - self.back
        self.age_s = self._each_memory(sequences.time_s[rows]) - sequences.time_s[self.past]

        # `place` is (memories,), and the rest are (places,).
        keys, self.latest, self.place, self.visits = np.unique(
            self.query * n_cells + sequences.cell[self.past],
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        self.place_query, self.place_cell = np.divmod(keys, n_cells)

    def present(self) -> Floats:
        """The time, the wait if known, the last three moves and the window in sum: (queries, n)."""
        history, rows, length = self.history, self.rows, self.length
        now, wait = history.arrived[:, rows], log_time(self.wait_s)
        moves = []
        for steps in range(3):
            row, happened = np.maximum(rows - steps, 0), history.position[rows] > steps
            ring, linked = history.ring[row], history.sequences.linked[row]
            moves += [happened * each for each in (history.gap[row], ring / 8, ring == 0, linked)]
        return _columns(
            *(wave(n * time[0]) for time in (now, self.due) for wave in WAVES for n in (1, 2, 3)),
            *(wave(now[1]) for wave in WAVES),
            now[2],
            self.due[2],
            self.known,
            self.known * wait,
            *(self.known * np.tanh(3 * (wait - knot)) for knot in np.linspace(-2, 2, 9)),
            *moves,
            _stops(history.since_break[rows]),
            np.log(length) / 2,
            np.log(np.bincount(self.place_query) / length),
            3 * np.bincount(self.place_query, self.visits == 1) / length,
            np.log(self.visits[self.place[self.back == 0]]),
            np.bincount(self.query, history.ring[self.past]) / length / 4,
            np.bincount(self.query, history.gap[self.past]) / length,
        )

    def memories(self) -> Floats:
        """How the move that led to each compares with the one about to be made: (memories, n)."""
        history, past, back, spread = self.history, self.past, self.back, self._each_memory
        here, before = spread(self.source), spread(history.origin[self.rows])
        trail = [cells[past] for cells in history.trail]
        gap, absence, known = history.gap[past], history.absence[past], spread(self.known)
        leaving = history.left.take(past, axis=1) - spread(history.arrived[:, self.rows])
        arriving = history.arrived.take(past, axis=1) - spread(self.due)
        next_stop = history.since_break[self.rows] + 1
        # Without a known wait, an hour stands in for it.
        wait_s = np.where(self.known, self.wait_s, HOUR)[self.place_query]
        away = log_time(self.age_s[self.latest] + wait_s)[self.place]
        return _columns(
            # When
            np.log1p(back, dtype=np.float32) / 2,
            log_time(self.age_s),
            *(wave(turn[0]) for turn in (leaving, arriving) for wave in WAVES),
            *(np.exp(8 * (np.cos(turn) - 1)) for turn in (leaving[0], *arriving[:2])),
            arriving[2] == 0,
            np.log(1.0005 - np.cos(leaving[0])) / 3,  # tells minutes apart
            # After how long
            history.sequences.linked[past],
            gap,
            known,
            known * np.abs(gap - spread(log_time(self.wait_s))),
            absence,
            np.abs(absence - away),
            np.log(self.visits, dtype=np.float32)[self.place] / 2,
            np.abs(_stops(history.since_break[past]) - spread(_stops(next_stop))),
            # From where
            *(cells == here for cells in trail),
            *(cells == before for cells in trail[1:3]),
            trail[0] == trail[1],
            (back > 0) & (np.roll(trail[0], 1) == here),  # the same move, the other way
            history.rings.between(here, history.origin[past]) / 8,
            *self._time_from(trail[0] == here),
        )

    def habits(self) -> Floats:
        """How much each place is used, whatever the present moment: (places, n)."""
        return _columns(
            np.log(self.visits),
            np.log(self.visits / self.length[self.place_query]) / 2,
            self.visits == 1,
            np.log1p(np.bincount(self.place, self.back) / self.visits) / 2,
            self._faded_visits(7 * DAY),
        )

    def places(self) -> Floats:
        """How each place stands to the present moment: (places, n)."""
        history, query = self.history, self.place_query
        back, age_s, row = self.back[self.latest], self.age_s[self.latest], self.rows[query]
        return _columns(
            np.log1p(back) / 2,
            *(back == steps for steps in range(4)),
            log_time(age_s),
            self._faded_visits(DAY / 2),
            np.cos(2 * np.pi * (age_s + self.wait_s[query]) / DAY),
            age_s < (history.sequences.local_s[row] - DAY_STARTS_S) % DAY,  # seen today
            history.rings.between(self.source[query], self.place_cell) / 8,
            history.rings.between(history.origin[row], self.place_cell) / 8,
        )

    def _time_from(self, is_here: Bools) -> tuple[Floats, Floats]:
        """From each memory back to a visit to the present cell, and on to one."""
        index = np.arange(len(is_here))
        # Every window opens with the present check-in, so a search stops there at the latest.
        newer = np.maximum.accumulate(np.where(is_here, index, 0))
        older = np.minimum.accumulate(np.where(is_here, index, len(index))[::-1])[::-1]
        older = np.append(older[1:], len(index)) % len(index)
        since = np.where(self.back[older] > 0, log_time(self.age_s[older] - self.age_s), NEVER)
        return since, log_time(self.age_s - self.age_s[newer])

    def _faded_visits(self, lifetime_s: float) -> Floats:
        return np.log1p(np.bincount(self.place, np.exp(-self.age_s / lifetime_s)))

    def _each_memory(self, values: NDArray[Any]) -> NDArray[Any]:
        """(..., queries) -> (..., memories)."""
        return np.repeat(values, self.length, axis=-1)


def _stops(since_break: Ints) -> Floats:
    """How far into a trajectory a check-in is. Late ones are all alike."""
    return np.log1p(np.minimum(since_break, 12), dtype=np.float32)


def _columns(*features: ArrayLike) -> Floats:
    return np.array(features, np.float32).T
