"""What if places closed: where simulated people, who have places of their own, go instead."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from mobility_core.analysis.behind import Behind, pooled
from mobility_core.analysis.scenarios import SUMMED, with_changes
from mobility_core.analysis.simulation import (
    Simulation,
    check_data,
    checkins_per_person,
    real_days,
    simulate,
)
from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Queries
from mobility_core.dataset.declarations import declare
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
    kinds. Every lost check-in is made elsewhere: where simulated
    people who would have gone there choose to go, among the places that are open.
    """
    model.domain.check_places(data.cells)
    check_data(data)
    visits, kinds = Behind.cells(data), list(categories)
    of_kind, is_closed = _of_categories(data, kinds), np.isin(range(len(data.cells)), list(closed))
    shut = np.where(is_closed, 1, of_kind.trips / visits.trips.clip(1))
    change = 0 - visits.trips * shut
    if shut.any():
        change -= change.sum() * _substitutes(model, memoized(_sample, model), shut, -change)
    table = with_changes(data.cells.to_frame(), visits.trips, change)

    def shared(_: Dataset) -> pd.DataFrame:
        before, kept = visits.trips * visits.kept, np.where(is_closed, visits.kept, of_kind.kept)
        gains, losses = change.clip(0) * visits.kept, (-change * kept).clip(0, before)
        cut = with_changes(table, before, gains * losses.sum() / (gains.sum() or 1) - losses)
        # Cells with none of these kinds are pooled too, or the others could be told apart.
        return pooled(cut, (of_kind if kinds else visits).people, SUMMED)

    return declare(table, shared)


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


def _of_categories(data: Dataset, names: list[str]) -> Behind:
    if unknown := sorted(set(names) - set(data.categories)):
        known = ", ".join(data.categories[:20]) + ", …" * (len(data.categories) > 20)
        raise InputError(f"No category is called '{unknown[0]}'. The file has: {known or 'none'}.")
    numbers = np.flatnonzero(np.isin(data.categories, names)).tolist()
    return Behind.cells(data, f"category IN {numbers}")
