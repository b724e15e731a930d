"""What changed between two slices: nothing on noise, and what was planted."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.analysis.changes import find_changes
from mobility_core.space.cells import Cells
from mobility_core.space.grids import BoxGrid
from tests.making import checkins

MORNING, EVENING = 7, 18  # UTC, an hour behind the local time


def simulated(seed, people=200, outings=(20, 20), burst=1, habit=1.0, turnover=0.0, pull=1.0):
    """Counts by person and cell. People differ in activity and in taste; `pull` alters slice B."""
    random = np.random.default_rng(seed)
    popular = 1 / np.arange(1, 61)
    taste = random.dirichlet(popular * 10 / habit, people) + 1e-9
    activity = random.lognormal(-0.5, 1, people)
    counts = {}
    for name, mean, weights in zip("ab", outings, (taste, taste * pull), strict=True):
        n = random.poisson(mean * activity) * (random.random(people) >= turnover)
        counts[name] = burst * random.multinomial(n, weights / weights.sum(1, keepdims=True))
    person, cell = np.nonzero(counts["a"] + counts["b"])
    seen = {name: each[person, cell] for name, each in counts.items()}
    return pd.DataFrame({"person": person, "cell": cell, "people": 1, **seen})


def listed(visits):
    cells = Cells(BoxGrid(6, 10, 1, 10, 1.06, 10.1), np.arange(60))
    return {cell: sign for area, sign in find_changes(visits, cells) for cell in area.tolist()}


def compared(people, source=None):
    data = mc.Dataset(checkins(**people), cell_km=1)
    return analysis.contrast(*(replace(data, slice=text) for text in ("6-10h", "17-21h")), source)


def routine(morning, evening):
    """A day for each of the places, which are visited in the morning and in the evening."""
    days = [(MORNING, morning), (EVENING, evening)]
    return [(24 * day + hour, place) for hour, places in days for day, place in enumerate(places)]


@pytest.mark.parametrize(
    "noise",
    [
        {},
        {"people": 30},
        {"outings": (100, 1)},
        {"outings": (1, 100), "burst": 10},
        {"habit": 30},
        {"habit": 30, "turnover": 0.5, "outings": (50, 5)},
        {"people": 1000, "habit": 5, "turnover": 0.5, "outings": (30, 3)},
    ],
    ids=str,
)
def test_noise_lists_no_change(noise):
    assert sum(bool(listed(simulated(seed, **noise))) for seed in range(10)) == 0


def test_planted_changes_are_found():
    pull = np.ones(60)
    pull[[4, 6, 9]] = 0, 3, 0.25
    assert listed(simulated(0, people=300, pull=pull)) == {4: -1, 6: 1, 9: -1}


def test_a_place_that_emptied_is_listed_with_the_shares_that_were_counted():
    table = compared({f"p{n}": routine(range(10), range(1, 10)) for n in range(20)})
    assert table["changed"].tolist() == [True] + [False] * 9
    assert table.loc[0, ["a", "b", "ratio", "members"]].tolist() == [0.1, 0, 0, 20]
    assert table["b"][1:].to_numpy() == pytest.approx(1 / 9)


def test_one_prolific_person_makes_no_change():
    people = {f"p{n}": routine(range(5), range(5)) for n in range(20)}
    table = compared(people | {"regular": routine([0] * 300, [*range(1, 5), *[3] * 300])})
    assert table["ratio"][3] > 10
    assert not table["changed"].any()


def test_a_change_that_the_counts_contradict_is_not_listed():
    people = {f"p{n}": routine(range(10), range(1, 10)) for n in range(20)}
    table = compared(people | {"regular": routine([], [0] * 100)})
    assert table["b"][0] > table["a"][0]
    assert not table["changed"][0]


def test_from_a_source_the_shares_are_of_its_moves():
    day = [(MORNING, 0), (MORNING + 1, 0), (MORNING + 4, 1), (EVENING, 0), (EVENING + 4, 2)]
    table = compared({f"p{n}": day for n in range(20)}, source=0)
    assert table[["a", "b", "changed"]].to_numpy().tolist() == [[0, 0, 0], [1, 0, 1], [0, 1, 1]]


def test_a_slice_does_not_differ_from_itself_and_may_come_with_its_model(town):
    morning = replace(town, slice="6-10h")
    table = analysis.contrast(morning, morning)
    assert (table["ratio"] == 1).all()
    assert not table["changed"].any()
