"""Features of a person's own check-ins, up to and including the present one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset import Sequences
from mobility_core.durations import DAY, HOUR
from mobility_core.models.fusion.clock import NEVER, WAVES, clock, log_time
from mobility_core.space.rings import Rings

DAY_STARTS_S = 4 * HOUR  # a night out belongs to the evening before


class History:
    """Features of each row, from that row and earlier ones only. Each array's last axis is rows."""

    def __init__(self, sequences: Sequences, rings: Rings, category: Ints) -> None:
        self.sequences, self.rings, self.category = sequences, rings, category
        row, cell = np.arange(len(sequences)), sequences.cell.astype(np.int64)
        self.position = sequences.position
        self.since_break = row - np.maximum.accumulate(np.where(sequences.linked, 0, row))
        # The cell, then the three before it.
        self.recent_cells = [np.where(self.position >= n, np.roll(cell, n), -1) for n in range(4)]
        self.origin = np.where(self.position > 0, self.recent_cells[1], cell)
        self.origin_category = np.roll(category, 1) * (self.position > 0)
        self.ring = rings.between(self.origin, cell)
        self.gap = log_time(sequences.gap_s)
        self.origin_gap = np.where(self.position > 0, np.roll(self.gap, 1), np.float32(NEVER))
        self.arrived = clock(sequences.local_s)
        self.left = clock(sequences.local_s - sequences.gap_s)

        date = (sequences.local_s - DAY_STARTS_S) // DAY
        opens_day = (self.position == 0) | (date != np.roll(date, 1))
        # How many of the day's check-ins came before each.
        self.stop = row - np.maximum.accumulate(np.where(opens_day, row, 0))

        # The person's earlier visits to the cell, and those of them with the same category.
        visited = sequences.person.astype(np.int64) * len(rings.cells) + cell
        previous, self.earlier = _repeats(visited)
        with_category = visited * (category.max(initial=0) + 1) + category
        alike, self.earlier_same_category = _repeats(with_category)
        self.absence, self.absence_same_category = (
            np.where(n > 0, log_time(sequences.time_s - sequences.time_s[last]), np.float32(NEVER))
            for last, n in ((previous, self.earlier), (alike, self.earlier_same_category))
        )
        self.first_of_day = (self.earlier == 0) | (previous < row - self.stop)

        # How often the move had been made before, and whether it was the last one from there.
        left = visited - cell + self.origin
        self.earlier_moves = _repeats(left * len(rings.cells) + cell)[1]
        last, n_leavings = _repeats(left)
        self.repeats_last_move = (n_leavings > 0) & (cell[last] == cell)


class Window:
    """The last `window` check-ins of each query, concatenated without padding.

    A memory is a check-in in a query's window; each window runs from the newest to the oldest.
    A place is a distinct cell in a query's window.
    """

    def __init__(self, history: History, rows: Ints, elapsed_s: Floats, window: int) -> None:
        self.history, self.rows = history, rows
        sequences, n_cells = history.sequences, len(history.rings.cells)

        # (queries,)
        self.known, self.wait_s = ~np.isnan(elapsed_s), np.nan_to_num(elapsed_s)
        self.source = history.recent_cells[0][rows]
        self.rings_around = history.rings.around(self.source)  # (queries, cells)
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
        self.today = self.back <= self._each_memory(history.stop[rows])  # (memories,)

    def present(self) -> Floats:
        """The time, the wait if known, the last three moves and window totals: (queries, n)."""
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
            _log_position(history.since_break[rows]),
            np.log(length) / 2,
            np.log(np.bincount(self.place_query) / length),
            3 * np.bincount(self.place_query, self.visits == 1) / length,
            np.log(self.visits[self.place[self.back == 0]]),
            np.bincount(self.query, history.ring[self.past]) / length / 4,
            np.bincount(self.query, history.gap[self.past]) / length,
        )

    def day(self) -> Floats:
        """The day so far, and how much the person has been exploring: (queries, n)."""
        history, rows, time_s = self.history, self.rows, self.history.sequences.time_s
        new, first_of_day = history.earlier[self.past] == 0, history.first_of_day[self.past]
        decayed = [np.exp(-self.back.astype(np.float32) / span) / span for span in (3, 20)]
        signs = [history.repeats_last_move[self.past], history.ring[self.past] == 0]
        n_days = np.bincount(self.query, history.stop[self.past] == 0) + 1
        return _columns(
            _log_position(history.stop[rows]),
            log_time(time_s[rows] - time_s[rows - history.stop[rows]]),
            np.log(self.length / n_days),
            *(3 * np.bincount(self.query, new * each) for each in decayed),
            np.bincount(self.query, history.gap[self.past] * decayed[1]),
            3 * np.bincount(self.query, first_of_day) / self.length,
            history.absence[rows],
            np.log1p(history.earlier_same_category[rows]),
            history.category[rows] > 0,
            *(3 * np.bincount(self.query, sign * each) for sign in signs for each in decayed),
            np.log1p(history.earlier_moves[rows]),
            (history.sequences.local_s[rows] - DAY_STARTS_S) % DAY + self.wait_s > DAY,
        )

    def memories(self) -> Floats:
        """How the move that led to each memory compares with the next move: (memories, n)."""
        history, past, back, spread = self.history, self.past, self.back, self._each_memory
        here, before = spread(self.source), spread(history.origin[self.rows])
        recent_cells = [cells[past] for cells in history.recent_cells]
        gap, absence, known = history.gap[past], history.absence[past], spread(self.known)
        leaving = history.left.take(past, axis=1) - spread(history.arrived[:, self.rows])
        arriving = history.arrived.take(past, axis=1) - spread(self.due)
        next_stop = history.since_break[self.rows] + 1
        # Without a known wait, an hour stands in for it.
        wait_s = np.where(self.known, self.wait_s, HOUR)[self.place_query]
        away = log_time(self.age_s[self.latest] + wait_s)[self.place]
        wait = spread(log_time(self.wait_s))
        since, until = self._times_around_visit(recent_cells[0] == here)
        return _columns(
            # Its age, and its times of day and week
            np.log1p(back, dtype=np.float32) / 2,
            log_time(self.age_s),
            *(wave(turn[0]) for turn in (leaving, arriving) for wave in WAVES),
            *(np.exp(8 * (np.cos(turn) - 1)) for turn in (leaving[0], *arriving[:2])),
            arriving[2] == 0,
            np.log(1.0005 - np.cos(leaving[0])) / 3,  # tells minutes apart
            # The gap before it, and the time since its place was last visited
            history.sequences.linked[past],
            gap,
            known,
            known * np.abs(gap - wait),
            absence,
            np.abs(absence - away),
            np.log(self.visits, dtype=np.float32)[self.place] / 2,
            np.abs(_log_position(history.since_break[past]) - spread(_log_position(next_stop))),
            # The cells that led to it
            *(cells == here for cells in recent_cells),
            *(cells == before for cells in recent_cells[1:3]),
            recent_cells[0] == recent_cells[1],
            (back > 0) & (np.roll(recent_cells[0], 1) == here),  # the same move, the other way
            self.rings_around[self.query, history.origin[past]] / np.float32(8),
            since,
            until,
            *self._same_day_features(recent_cells[1] == here),
            # How it compares with the time until the next check-in
            known * wait,
            known * np.abs(since - wait),
            known * np.log(1.0001 - np.cos(arriving[0])) / 3,
            away,
        )

    def _same_day_features(self, left_here: Bools) -> list[ArrayLike]:
        """More features of each memory: how its day and its origin's category compare with now."""
        history, past, rows, spread = self.history, self.past, self.rows, self._each_memory
        index, stop = np.arange(len(past)), history.stop[past]
        newest = index - self.back
        leavings = np.cumsum(left_here, dtype=np.float32)
        # The stops before it on its own day that the person has also made today.
        made_today = np.cumsum(self.today[self.latest][self.place], dtype=np.float32)
        shared = made_today[np.minimum(index + stop, newest + spread(self.length - 1))] - made_today
        ahead = (history.arrived[0, past] - spread(history.arrived[0, rows])) / (2 * np.pi)
        # The time from the start of its move to the present time of day, and of the week.
        gap_s = history.sequences.gap_s[past].astype(np.float32)
        angles = history.left[:2].take(past, axis=1) - spread(history.arrived[:2, rows])
        turns = angles / (-2 * np.pi)
        waited_s = (turns - np.floor(turns)) * np.array([[DAY], [7 * DAY]], np.float32)
        category = np.where(history.category[rows] > 0, history.category[rows], -1)
        left_same_category = history.origin_category[past] == spread(category)
        visits_since = history.earlier[past[self.latest]][self.place] - history.earlier[past]
        return [
            np.log1p(leavings - leavings[newest]),
            np.log1p(visits_since, dtype=np.float32) / 2,
            2 * shared / (stop + 0.5),
            2 * shared / spread(history.stop[rows] + 1),
            np.abs(_log_position(stop) - spread(_log_position(history.stop[rows] + 1))),
            self.today,
            np.log(ahead - np.floor(ahead) + 0.005) / 2,  # until its time of day comes round
            np.abs(history.origin_gap[past] - spread(history.gap[rows])),
            left_same_category,
            left_same_category & left_here,
            history.category[past] == spread(category),
            np.log1p(history.earlier_same_category[past], dtype=np.float32) / 2,
            *(waited_s < gap_s),  # it was the next check-in, at this time of another day or week
            log_time(waited_s[0]),
            history.absence_same_category[past],
            np.log1p(history.earlier_moves[past], dtype=np.float32) / 2,
            history.repeats_last_move[past],
        ]

    def habits(self) -> Floats:
        """How much each place is used, whatever the present moment: (places, n)."""
        return _columns(
            np.log(self.visits),
            np.log(self.visits / self.length[self.place_query]) / 2,
            self.visits == 1,
            np.log1p(np.bincount(self.place, self.back) / self.visits) / 2,
            self._decayed_visits(7 * DAY),
        )

    def places(self) -> Floats:
        """How recently each place was visited, and how far away it is: (places, n)."""
        history, query = self.history, self.place_query
        back, age_s, row = self.back[self.latest], self.age_s[self.latest], self.rows[query]
        return _columns(
            np.log1p(back) / 2,
            *(back == steps for steps in range(4)),
            log_time(age_s),
            self._decayed_visits(DAY / 2),
            np.cos(2 * np.pi * (age_s + self.wait_s[query]) / DAY),
            age_s < (history.sequences.local_s[row] - DAY_STARTS_S) % DAY,  # seen today
            self.rings_around[query, self.place_cell] / 8,
            history.rings.between(history.origin[row], self.place_cell) / 8,
        )

    def routines(self) -> Floats:
        """How regularly each place is visited, and whether a visit is due: (places, n)."""
        history, past, query = self.history, self.past, self.place_query
        oldest = np.zeros_like(self.latest)
        np.maximum.at(oldest, self.place, np.arange(len(past)))
        days_back = np.cumsum(opens := history.stop[past] == 0) - opens
        days_back -= self._each_memory(days_back[self.back == 0])  # of days with check-ins
        n_days = np.bincount(self.place, history.first_of_day[past]).clip(1)
        span_s = self.age_s[oldest] - self.age_s[self.latest]
        return _columns(
            np.log1p(days_back[self.latest]),
            np.log(n_days / (days_back[oldest] + 1)),
            np.log(self.visits / n_days),
            np.log1p(np.bincount(self.place, self.today)),
            np.log1p(np.bincount(self.place, history.first_of_day[past] * 0.85**days_back)),
            np.where(self.visits > 1, log_time(span_s / (n_days - 1).clip(1)), NEVER),
            history.absence[past[self.latest]],
            log_time(self.age_s[oldest]),
            self._decayed_visits(30 * DAY),
            np.log((np.bincount(self.place, history.stop[past] == 0) + 0.3) / (n_days + 1)),
            np.log1p(self.back[oldest] / self.length[query]),
        )

    def place_categories(self) -> Ints:
        """The category that the person has used most at each place."""
        category = self.history.category[self.past]
        n, most = category.max() + 1, np.zeros(len(self.visits), int)
        uses = self.history.earlier_same_category[self.past]
        np.maximum.at(most, self.place, uses * n + category)
        return most % n

    def _times_around_visit(self, is_here: Bools) -> tuple[Floats, Floats]:
        """For each memory, the log times since and until a visit to the present cell."""
        index = np.arange(len(is_here))
        # Every window opens with the present check-in, so a search stops there at the latest.
        newer = np.maximum.accumulate(np.where(is_here, index, 0))
        older = np.minimum.accumulate(np.where(is_here, index, len(index))[::-1])[::-1]
        older = np.append(older[1:], len(index)) % len(index)
        since = np.where(self.back[older] > 0, log_time(self.age_s[older] - self.age_s), NEVER)
        return since, log_time(self.age_s - self.age_s[newer])

    def _decayed_visits(self, lifetime_s: float) -> Floats:
        return np.log1p(np.bincount(self.place, np.exp(-self.age_s / lifetime_s)))

    def _each_memory(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat each query's value for each of its memories: (..., queries) to (..., memories)."""
        return np.repeat(values, self.length, axis=-1)


def _repeats(keys: Ints) -> tuple[Ints, Ints]:
    """For each row, the last earlier one with its key (if any), and how many there were."""
    order = np.argsort(keys, kind="stable")
    previous, earlier = np.empty((2, len(keys)), int)
    previous[order] = np.roll(order, 1)
    earlier[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return previous, earlier


def _log_position(since_break: Ints) -> Floats:
    """The log of a check-in's position in its trajectory or day, capped at 12."""
    return np.log1p(np.minimum(since_break, 12), dtype=np.float32)


def _columns(*features: ArrayLike) -> Floats:
    return np.array(features, np.float32).T
