"""What if places closed: where simulated people, who have places of their own, go instead."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from mobility_core.analysis.observed import popularity
from mobility_core.analysis.simulation import (
    Simulation,
    check_data,
    checkins_per_person,
    real_days,
    simulate,
)
from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Queries
from mobility_core.durations import DAY
from mobility_core.errors import InputError
from mobility_core.memo import memoized
from mobility_core.models import Model

MOST_DAYS, CHECKINS = 56, 60_000  # that are simulated; the places close halfway
FEWEST_VISITS, MOST_VISITS = 5, 3000  # to closed places, that are followed
MOST_PER_PERSON = 2  # of them, that count


def what_if_people(
    model: Model, data: Dataset, closed: Iterable[int] = (), categories: Iterable[str] = ()
) -> pd.DataFrame:
    """The cells, with their check-ins `before` and `after` a closure, the `change` and `ratio`.

    `model` is a `simulator` fitted on `data`. The `closed` cells, by number, lose all their
    check-ins. Closing `categories`, such as "Bar", takes from each cell the check-ins of those
    kinds, which `category_people` made. Every lost check-in is made elsewhere: where simulated
    people who would have gone there choose to go, among the places that are open.
    """
    model.domain.check_places(data.cells)
    check_data(data)
    table, of_kind = memoized(popularity, data), _of_categories(data, list(categories))
    before = table["checkins"].to_numpy(float)
    shut = of_kind["checkins"].to_numpy(float) / before.clip(1)
    shut[list(closed)] = 1
    change = 0 - before * shut
    if shut.any():
        change -= change.sum() * _substitutes(model, memoized(_sample, model), shut, -change)
    ratio = 1 + np.divide(change, before, out=np.zeros_like(before), where=before > 0)
    changes = {"before": before, "after": before + change, "change": change, "ratio": ratio}
    if of_kind["people"].any():
        changes["category_people"] = of_kind["people"].to_numpy()
    return data.cells.to_frame().assign(**changes)


def _substitutes(model: Model, simulation: Simulation, shut: Floats, lost: Floats) -> Floats:
    """Each cell's share of the visits that a closure displaces.

    `shut` is the share of each cell that closes, and `lost` the real visits that it loses.
    Halfway through the simulation the places close. From then on, whoever would have gone there
    chooses again among those that are open, and goes on from the place that they chose.
    """
    if (shut >= 1).all():
        raise InputError("Some place must stay open.")
    people, random = simulation.people, np.random.default_rng(0)
    people = replace(people, cell=people.cell.copy())
    is_late = people.time_s >= simulation.start_s + simulation.days * DAY / 2
    is_shut = random.random(len(people)) < shut[people.cell]
    rows = np.flatnonzero(is_late & is_shut & (people.position > 0))[:MOST_VISITS]
    if len(rows) < FEWEST_VISITS:
        raise InputError("Too few simulated people go there to tell. Close more places.")

    # A made-up regular has made-up habits, which must not decide the answer.
    visits = pd.DataFrame({"row": rows, "person": people.person[rows], "cell": people.cell[rows]})
    weight = 1 / visits.groupby("person")["row"].transform("size").clip(lower=MOST_PER_PERSON)
    visits["weight"] = (
        lost[visits["cell"]]
        * weight
        / weight.groupby(visits["cell"]).transform("sum").clip(lower=1)
    )

    gains = np.zeros(len(shut))
    for _, turn in visits.groupby(visits.groupby("person").cumcount()):
        now = turn["row"].to_numpy()
        asked = Queries.after(people, now - 1, people.gap_s[now])
        chances = np.exp(model.log_probabilities(asked), dtype=float) * (1 - shut)
        chances /= chances.sum(axis=1, keepdims=True)
        gains += turn["weight"].to_numpy() @ chances
        people.cell[now] = random.multinomial(1, chances).argmax(axis=1)
    return gains / gains.sum()


def _sample(model: Model) -> Simulation:
    days = min(real_days(model), MOST_DAYS)
    return simulate(model, max(round(CHECKINS / checkins_per_person(model, days)), 100), days)


def _of_categories(data: Dataset, names: list[str]) -> pd.DataFrame:
    if unknown := sorted(set(names) - set(data.categories)):
        known = ", ".join(data.categories[:20]) + ", …" * (len(data.categories) > 20)
        raise InputError(f"No category is called '{unknown[0]}'. The file has: {known or 'none'}.")
    counts = data.query(
        """SELECT cell, sum(weight) AS checkins, count(DISTINCT person) AS people
           FROM visits WHERE category IN $numbers GROUP BY cell""",
        numbers=np.flatnonzero(np.isin(data.categories, names)).tolist(),
    ).df()
    return counts.set_index("cell").reindex(range(len(data.cells)), fill_value=0)
