"""Where each place's residents spend their time, which is what epidemic models take."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mobility_core.analysis.simulation import Simulation
from mobility_core.analysis.uncertainty import LEVEL
from mobility_core.arrays import Bools, Floats, Ints, sum_by
from mobility_core.dataset import Dataset
from mobility_core.dataset.declarations import declare
from mobility_core.dataset.flows import other_id
from mobility_core.dataset.homes import FEWEST_RESIDENTS, homes_of, time_by_place
from mobility_core.durations import DAY
from mobility_core.errors import InputError, check_whole_number
from mobility_core.flows.trimming import MIN_PEOPLE, numbered, winsorized
from mobility_core.space.cells import Cells

RANGE_DRAWS, MOST_DRAWS = 100, 1000
OTHER = -1  # the destination of the time that is pooled


def time_shares(
    source: Dataset | Simulation, draws: int = 0, seed: int = 0, moved_to: Ints | None = None
) -> pd.DataFrame:
    """The `share` of their time that the residents of each `home` spend at each `destination`.

    The people are the real ones of a data set, or simulated ones. A person stays where they
    checked in until they next do. A real one lives where they spend most nights of their whole
    history, and needs two check-ins. A simulated one was given a home, and is at their last place
    until their first check-in. Each of the `residents` counts equally, or by their weight in a
    survey. A home's shares add up to 1, and pairs with no time have no row.

    Each of the columns `draw_1` and so on is the same table for a resample of the people, of the
    real file's size. `low` and `high` are their 90% range, which is blank under 20 real
    residents, or the simulated ones who stand for so many. `source` marks simulated people's rows.

    `moved_to` gives another cell for each check-in, as after a closure. Homes stay where they were.
    """
    check_draws(draws)
    if isinstance(source, Dataset):
        check_histories(source)
        people, cells, period_s, stands_for = source.sequences, source.cells, float(DAY), 1.0
        homes, n_checkins = homes_of(people), np.bincount(people.person)
        weights = sum_by(people.person, source.weights) / n_checkins.clip(1) * (n_checkins > 1)
        protect = _protected
    else:
        people, cells, period_s = source.people, source.domain.cells, source.days * DAY
        homes, weights = source.homes, np.ones(len(people.users))
        stands_for = min(source.n_real / len(people.users), 1)
        protect = partial(_named, is_named=source.domain.cell_counts.visitors >= MIN_PEOPLE)
    if moved_to is not None:
        people = replace(people, cell=moved_to)
    time = time_by_place(people, period_s)
    time = time.assign(home=homes[time["person"]], weight=weights[time["person"]])
    time = time[time["weight"] > 0]

    def tabulate(time: pd.DataFrame) -> pd.DataFrame:
        table = _table(time, cells, stands_for, draws, seed)
        return table if isinstance(source, Dataset) else table.assign(source="simulated people")

    return declare(tabulate(time), lambda _: tabulate(protect(time)))


def check_draws(draws: int) -> None:
    check_whole_number("The number of draws", draws, 0, MOST_DRAWS)


def check_histories(data: Dataset) -> None:
    if reason := data.why_unavailable("sequences"):
        raise InputError(f"Time shares cannot be counted. {reason}")
    if data.slice or data.horizon:
        raise InputError("Time shares are of whole histories, with no slice or horizon.")
    if not (data.sequences.position > 0).any():
        raise InputError("Time shares need some person with two check-ins or more.")


def _table(
    time: pd.DataFrame, cells: Cells, stands_for: float, draws: int, seed: int
) -> pd.DataFrame:
    """From rows of `time_by_place`, with each person's `home` and `weight`."""
    pairs, pair = np.unique(time[["home", "cell"]].to_numpy(int), axis=0, return_inverse=True)
    (home, destination), person = pairs.T, time["person"].to_numpy()
    spent = (time["share"] * time["weight"]).to_numpy()

    def shares(weights: Floats) -> Floats:
        total = sum_by(pair, weights[person] * spent)
        return total / sum_by(home, total)[home]

    # The Bayesian bootstrap, in which a simulated person `stands_for` a part of a real one.
    n_people, random = person.max(initial=0) + 1, np.random.default_rng(seed)
    drawn = np.empty((max(draws, RANGE_DRAWS), len(pairs)), np.float32)
    for each in drawn:
        each[:] = shares(random.gamma(stands_for, size=n_people) + 1e-300)
    low, high = np.quantile(drawn[:RANGE_DRAWS], [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    residents = np.bincount(time.drop_duplicates("person")["home"])[home]
    low, high = np.where(residents * stands_for < FEWEST_RESIDENTS, np.nan, [low, high])
    ids = np.append(cells.ids, other_id(cells.ids))
    names = np.append(cells.to_frame()["place"], "Other places")
    return pd.DataFrame(
        {
            "home": ids[home],
            "destination": ids[destination],
            "home_name": names[home],
            "destination_name": names[destination],
            "residents": residents,
            "share": shares(np.ones(n_people)),
            "low": low,
            "high": high,
            **{f"draw_{n + 1}": drawn[n] for n in range(draws)},
        }
    )


def _protected(time: pd.DataFrame) -> pd.DataFrame:
    """Without homes of few residents. Time that could single someone out is moved to `OTHER`.

    That is all the time at a place to which few of a home's residents go, and what the two who
    spend longest at any other place away from home spend above the third.
    """
    time = time[time.groupby("home")["person"].transform("nunique") >= MIN_PEOPLE]
    home, cell, share = (time[name].to_numpy() for name in ("home", "cell", "share"))
    pair = numbered(home, cell)
    kept = np.where(home == cell, share, winsorized(share, pair))
    kept[np.bincount(pair)[pair] < MIN_PEOPLE] = 0
    once = time.drop_duplicates("person").set_index("person")
    weights = pd.Series(winsorized(once["weight"].to_numpy(), once["home"].to_numpy()), once.index)
    time = time.assign(weight=time["person"].map(weights))
    time = pd.concat([time.assign(share=kept), time.assign(share=share - kept, cell=OTHER)])
    return time[time["share"] > 0]


def _named(time: pd.DataFrame, is_named: Bools) -> pd.DataFrame:
    """Hide the places that few real people visited. Nothing else about simulated ones is secret."""
    time = time[is_named[time["home"]]]
    return time.assign(cell=time["cell"].where(is_named[time["cell"]], OTHER))
