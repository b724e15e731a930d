"""Corrections that put simulated people in the right places, for the right share of their time.

The network has no weight for any place, so it cannot know that one is busier than its number of
visitors suggests. Corrections are fitted as in iterative proportional fitting: draw some people,
compare them with the real ones, and move each correction by the ratio.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import logit, softmax

from mobility_core.arrays import Floats, Ints, sum_by
from mobility_core.dataset import Sequences
from mobility_core.dataset.homes import FEWEST_RESIDENTS, time_by_place
from mobility_core.durations import DAY
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.models.simulator.crowd import N_PARTS, part_of_day
from mobility_core.models.simulator.noise import robust_checkins
from mobility_core.progress import Progress

COUNTED_RESIDENTS = 10  # with fewer, a place's residents are estimated from its visitors
LEAST_SHARE = 0.03  # of its residents' time that a cell must take for the pair to be corrected
STEP_SIZES = (1, 1, 0.8, 0.6, 0.4, 0.3)  # they shrink, to average out each trial's sampling noise
LARGEST_CORRECTION = 2.0  # as a logarithm
HALVING_AT_HOME, HALVING_AWAY = 28, 2  # remembered visits, after which a correction is halved
OVERSAMPLING = 0.05  # added to the share of trial people who live in each home that has pairs


@dataclass(frozen=True, eq=False)
class Calibration:
    """Where people live, and the corrections that are added to their log-probabilities."""

    residents: Floats  # the share of the people who live in each cell, (cells,)
    starts_home: Floats  # the chance that a day's first check-in is at home, (parts of the day,)
    place: Floats  # the correction for a cell that is not the person's home, (cells,)
    home: Floats  # the correction for their home, ()
    pairs: Ints  # a home of many residents, and a cell where they spend much time, (2, pairs)
    pair: Floats  # a further correction for that cell and those residents, (pairs,)

    @classmethod
    def count(cls, people: Sequences, homes: Ints, visitors: Floats, noise: Floats) -> Self:
        """Count homes and pairs among the real people. All corrections start at zero."""
        is_first = (np.diff(people.local_s // DAY, prepend=-1) != 0) | (people.position == 0)
        first = people[is_first]
        part, at_home = part_of_day(first.local_s), first.cell == homes[first.person]
        usual = at_home.mean().clip(0.01, 0.99)
        n_firsts = np.bincount(part, minlength=N_PARTS)
        starts_home = (sum_by(part, at_home, N_PARTS) + usual) / (n_firsts + 1)

        time = _time_shares(people, homes, DAY)
        residents = time.groupby("home")["person"].transform("nunique")
        time = time.assign(share=time["share"] / residents)[residents >= FEWEST_RESIDENTS]
        by_pair = time.groupby(["home", "cell"])["share"]
        is_large = (by_pair.size() >= MIN_PEOPLE) & (by_pair.sum() >= LEAST_SHARE)
        pairs = is_large.index[is_large].to_frame().to_numpy(np.int64).T
        unchanged = np.zeros(len(noise)), np.zeros(()), pairs, np.zeros(pairs.shape[1])
        return cls(_residents(homes[homes >= 0], visitors, noise), starts_home, *unchanged)

    def factors(self, home: Ints, cell: Ints, visits: Ints) -> Floats:
        """The factor on the chance of each `cell`, (people, choices), given each person's `home`.

        People return to where they have been, so a factor on every return would compound over a
        long history. It fades with the `visits` that the person remembers.
        """
        home = np.broadcast_to(home[:, None], cell.shape)
        own = self._by_pair[home.ravel(), cell.ravel()].reshape(cell.shape)
        at_home = (self.home + own) / (1 + visits / HALVING_AT_HOME)
        away = (self.place[cell] + own) / (1 + visits / HALVING_AWAY)
        return np.exp(np.where(cell == home, at_home, away))

    def fitted(
        self,
        real: Sequences,
        homes: Ints,
        noise: Floats,
        trial: Callable[[Self, Floats], tuple[Sequences, Ints]],
        span_s: float,
        progress: Progress,
    ) -> Self:
        """Fit the corrections. `trial` simulates `span_s`, given them and each home's weight."""
        n_cells, fitted = len(noise), self
        wanted = robust_checkins(real, n_cells) * noise
        wanted_shares = self._shares(_time_shares(real, homes, DAY), np.ones(n_cells))
        chances = self.residents + OVERSAMPLING * np.isin(range(n_cells), self.pairs[0])
        weight = self.residents / chances.clip(1e-12)
        for n, step in enumerate(STEP_SIZES):
            progress(n / len(STEP_SIZES), "Calibrating to the places")
            people, drawn_homes = trial(fitted, chances)
            seen = np.bincount(people.cell, weight[drawn_homes][people.person], n_cells)
            # The pseudocount keeps a cell of few check-ins from following one trial's noise.
            ratio = (wanted * seen.sum() / wanted.sum() + 10) / (seen + 10)
            shares = self._shares(_time_shares(people, drawn_homes, span_s), weight)
            error = logit(wanted_shares) - logit(shares)
            corrections = {"place": np.log(ratio), "home": error[0], "pair": error[1:]}
            for name, change in corrections.items():
                moved = getattr(fitted, name) + step * np.nan_to_num(change).clip(-1, 1)
                moved = moved.clip(-LARGEST_CORRECTION, LARGEST_CORRECTION)
                fitted = replace(fitted, **{name: moved})
        return fitted

    def _shares(self, time: pd.DataFrame, weight: Floats) -> Floats:
        """The share of time spent at home by people with no pairs, then the share of each pair."""
        spent = time.groupby(["home", "cell"])["share"].sum()
        spent = spent / spent.groupby("home").transform("sum")
        rest = time[~time["home"].isin(self.pairs[0])]
        own = rest["share"] * weight[rest["home"]]
        at_home = own[rest["cell"] == rest["home"]].sum() / own.sum() if own.any() else np.nan
        of_pairs = spent.reindex(pd.MultiIndex.from_arrays(self.pairs))
        return np.r_[at_home, of_pairs].clip(0.01, 0.99)

    @cached_property
    def _by_pair(self) -> csr_array:
        return csr_array((self.pair, tuple(self.pairs)), (len(self.place),) * 2)


def _time_shares(people: Sequences, homes: Ints, period_s: float) -> pd.DataFrame:
    time = time_by_place(people, period_s)
    return time.assign(home=homes[time["person"]])


def _residents(homes: Ints, visitors: Floats, noise: Floats) -> Floats:
    """The share of the people who live in each cell.

    Cells with few residents are pooled, and the pool is shared out by a power of their visitors.
    The power is chosen so that simulated homes are on average as busy as the real ones.
    """
    counted = np.bincount(homes, minlength=len(visitors))
    residents, is_few = counted * noise, counted < COUNTED_RESIDENTS
    if counted[is_few].any():
        busy, powers = np.log(visitors[is_few]), np.linspace(-2, 2, 81)
        wanted = np.average(busy, weights=counted[is_few])
        power = powers[np.abs(softmax(np.outer(powers, busy), 1) @ busy - wanted).argmin()]
        residents[is_few] = counted[is_few].sum() * softmax(power * (busy + np.log(noise[is_few])))
    return residents / residents.sum()
