"""When people check in: bins of the wait until the next time, and the rhythm of the week."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Sequences
from mobility_core.durations import DAY, HOUR
from mobility_core.models.simulator.mixture import draw

GROWTH = 1.3  # of each bin over the one before
WEEK_HOURS = 168
N_CANDIDATE_WAITS = 8
TICKS_S = (DAY, HOUR, 900, 60)


def without_stray_dates(sequences: Sequences) -> Sequences:
    """Drop any check-ins far outside the span of all the others, such as one from 1970."""
    early_s, late_s = np.quantile(sequences.time_s, [0.01, 0.99], method="nearest")
    margin_s = max(late_s - early_s, 7 * DAY)
    return sequences[
        (sequences.time_s > early_s - margin_s) & (sequences.time_s < late_s + margin_s)
    ]


@dataclass(frozen=True, eq=False)
class Timing:
    """A histogram of the waits, and the calendar. The last bin is for waits too long to observe."""

    edges_s: Floats  # (bins + 1,)
    shares: Floats  # of the waits seen, (bins,)
    rhythm: Floats  # how busy each local hour of the week is, counted from 1970, (168,)
    calendar_s: Floats  # midnights that divide the check-ins into about equal numbers
    starts_s: Floats  # the first midnight, and some whole weeks later, (starts,)
    firsts: Ints  # people, by the wait from a start to their next check-in, (starts, bins)
    tick_s: Floats  # how finely the file gives times: a second, say, or a day, ()
    phase_s: Floats  # the local time of some tick, ()

    @classmethod
    def count(cls, sequences: Sequences) -> Self:
        time_s, is_first = sequences.time_s, sequences.position == 0
        offset_s = 60 * np.median(sequences.utc_offset_min)
        dates_s = (np.quantile(time_s, np.linspace(0, 1, 97)) + offset_s) // DAY * DAY - offset_s
        span_s = dates_s[-1] + DAY - dates_s[0]
        n_steps = np.ceil(np.log(span_s / 60) / np.log(GROWTH))
        edges_s = np.r_[0, 2, 10, 30, 60 * GROWTH ** np.arange(n_steps + 1), 3 * span_s]
        seen = np.histogram(sequences.gap_s[~is_first], edges_s)[0] + 0.01

        starts_s = np.unique(dates_s - (dates_s - dates_s[0]) % (7 * DAY))
        before_s = np.where(is_first, -np.inf, time_s - sequences.gap_s)
        firsts = [np.histogram(time_s[before_s < each] - each, edges_s)[0] for each in starts_s]

        hour = (sequences.local_s // HOUR).astype(int)
        checkins, times_passed = (
            np.bincount(each % WEEK_HOURS, minlength=WEEK_HOURS).reshape(7, 24)
            for each in (hour, np.arange(hour.min(), hour.max() + 1))
        )
        # A day of the week that the data lacks is taken to be an average one.
        usual = (checkins.sum(axis=0) + 0.01) / times_passed.sum(axis=0).clip(1)
        rhythm = (checkins + 0.5 * usual) / (times_passed + 0.5)
        phase_s = np.array(sequences.local_s[0])
        tick_s = next((n for n in TICKS_S if not ((sequences.local_s - phase_s) % n).any()), 1)
        calendar_s = np.r_[dates_s[:-1:8], dates_s[-1] + DAY]
        return cls(
            edges_s,
            seen / seen.sum(),
            rhythm.ravel(),
            calendar_s,
            starts_s,
            np.array(firsts),
            np.array(float(tick_s)),
            phase_s % tick_s,
        )

    @property
    def span_s(self) -> float:
        """The time that the data covers, rounded up to whole days."""
        return float(np.ptp(self.calendar_s))

    def span_fraction(self, time_s: Floats) -> Floats:
        """How far through the data a time is, from 0 to 1. After its end, it starts again."""
        since_s = self.calendar_s - self.calendar_s[0]
        within_s = (time_s - self.calendar_s[0]) % since_s[-1]
        return np.interp(within_s, since_s, np.linspace(0, 1, len(since_s)))

    def bin_of(self, wait_s: Floats) -> Ints:
        return np.searchsorted(self.edges_s[1:-1], wait_s, "right")

    def draw_waits(self, local_s: Floats, chances: Tensor, random: np.random.Generator) -> Floats:
        """Sample a few waits per query, by the `chances` of the bins. More end in busier hours."""
        bins = draw(chances, random, N_CANDIDATE_WAITS)
        wait_s = self._draw_within(local_s, self.edges_s, bins, random) - local_s
        shortest_s = 1 if self.tick_s == 1 else 0  # only coarser times may coincide
        return np.maximum(np.round(wait_s / self.tick_s) * self.tick_s, shortest_s)

    def draw_first(
        self, offset_s: Floats, span_s: float, random: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Sample the start of each person's span and their first check-in, given their UTC offset.

        Spans start throughout the data, in proportion to the people who were active at the time.
        """
        edges_s = self.edges_s.clip(max=span_s - 1)
        people = self.firsts * np.diff(edges_s) / np.diff(self.edges_s)
        people[1:] *= self.starts_s[1:, None] + span_s <= self.calendar_s[-1]
        people[0] += 1e-9 * np.diff(edges_s)  # in case no real person checked in so soon
        drawn = random.choice(people.size, len(offset_s), p=people.ravel() / people.sum())
        start, bin = np.divmod(drawn, people.shape[1])
        start_s = self.starts_s[start]
        local_s = self._draw_within(start_s + offset_s, edges_s, bin, random)
        on_tick_s = local_s - (local_s - self.phase_s) % self.tick_s
        return start_s, np.round(on_tick_s - offset_s)

    def _draw_within(
        self, local_s: Floats, edges_s: Floats, bin: Ints, random: np.random.Generator
    ) -> Floats:
        """Sample the local time at which a wait in each bin ends, by inverting the rhythm's CDF."""
        low, high = (self._cumulative_intensity(local_s + edges_s[bin + n]) for n in (0, 1))
        busy = random.uniform(low, high)
        weeks, rest = np.divmod(busy, self._cumulative[-1])
        return 7 * DAY * weeks + HOUR * np.interp(rest, self._cumulative, np.arange(WEEK_HOURS + 1))

    def _cumulative_intensity(self, local_s: Floats) -> Floats:
        """The integral of the rhythm from 1970 to each time."""
        weeks, hours = np.divmod(local_s / HOUR, WEEK_HOURS)
        within = np.interp(hours, np.arange(WEEK_HOURS + 1), self._cumulative)
        return weeks * self._cumulative[-1] + within

    @property
    def _cumulative(self) -> Floats:
        return np.r_[0, np.cumsum(self.rhythm)]
