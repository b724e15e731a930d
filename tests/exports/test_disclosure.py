"""A simulated town, with and without one more person who goes back and forth."""

import io
from dataclasses import astuple, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.dataset.cell_counts import CellCounts, hosts
from mobility_core.exports import FORMATS, Flows
from mobility_core.progress import silent
from tests.making import checkins, quick_fit

EXPORTABLE = [name for name, entry in mc.MODELS.items() if entry.answers_for_places]
QUIET = 14  # places 0 to 11 are busy, and only the commuter ever comes here
COMMUTES = {  # its two ends, and the hours between them
    "between busy places": (0, 11, 8),
    "to a quiet place": (0, QUIET, 8),
    "in one interval": (3, 4, 30),  # others travel this pair, but never so slowly
}


@cache
def town(commute=None):
    random, people = np.random.default_rng(0), {}
    for person in range(60):
        steps = random.choice([-3, -2, -1, 3, 2, 1, 0], 15, p=[0.02, 0.04, 0.24] * 2 + [0.4])
        places = np.abs((person + steps.cumsum() + 11) % 22 - 11)
        hours = random.choice([1, 8, 30], 15, p=[0.6, 0.36, 0.04]).cumsum()
        people[f"p{person}"] = list(zip(hours.tolist(), places.tolist(), strict=True))
    if commute:
        *ends, hours = COMMUTES[commute]
        people["commuter"] = [(n * hours, ends[n % 2]) for n in range(100)]
    return mc.Dataset(checkins(**people), grid=(1, 15), bounds=(0.5, 10, 0.509, 10.135))


@cache
def fitted(name, commute=None):
    return quick_fit(name, town(commute))


def as_first_saved(model):
    older = replace(model)
    cell_counts = CellCounts(*astuple(model.domain.cell_counts)[:4])
    vars(older).update(model.learned(), domain=replace(model.domain, cell_counts=cell_counts))
    return older


def trips(model, hours=None, everything=False):
    """The flows file, as (origins, destinations)."""
    interval = None if hours is None else int(model.domain.intervals.of(hours * 3600))
    file = io.BytesIO()
    FORMATS["flows"].write(Flows(model, interval, everything), file, silent)
    flows = pd.read_csv(io.BytesIO(file.getvalue()))
    return flows["flow"].to_numpy().reshape(flows["origin"].nunique(), -1)


@pytest.mark.parametrize("commute", COMMUTES)
@pytest.mark.parametrize("name", EXPORTABLE)
def test_a_commuter_moves_their_pair_by_less_than_a_trip(name, commute):
    start, end, hours = COMMUTES[commute]
    pair = [start, min(end, 11)], [min(end, 11), start]
    models = fitted(name), fitted(name, commute)
    for when in [hours] if commute == "in one interval" else [hours, None]:
        before, after = (trips(model, when) for model in models)
        assert np.abs(after - before)[pair].max() < 1
        assert after.sum() - before.sum() == pytest.approx(99)
        # Beyond what all places share, no place has more than a typical person's departures added.
        assert (after.sum(axis=1) * before.sum() / after.sum() - before.sum(axis=1)).max() < 3
        before, after = (trips(as_first_saved(model), when) for model in models)
        assert np.abs(after - before)[pair].max() < 1


def test_the_commute_is_plain_when_everything_is_asked_for():
    assert trips(fitted("markov", "between busy places"), everything=True)[0, 11] > 20


def test_common_pairs_stay_close_to_the_models_own_flows():
    model, common = fitted("affinity"), town().domain.cell_counts.common_pairs(None).toarray()
    off = np.abs(trips(model) / trips(model, everything=True) - 1)[common]
    assert np.median(off) < 0.02
    assert off.max() < 0.15


def test_a_quiet_cell_is_hosted_by_the_nearest_busy_one():
    data = town("to a quiet place")
    assert hosts(data.cells, data.domain.cell_counts.visitors).tolist() == [*range(12), 11]


def test_a_surveys_weight_does_not_pass_for_people(tmp_path):
    rows = pd.DataFrame({"start_lon": [2.3] * 6 + [2.5], "end_lon": [2.4] * 6 + [2.6]})
    rows = rows.assign(start_lat=48.85, end_lat=48.85, factor=300.0)
    data = mc.Dataset(mc.read_checkins(rows, mc.ReadOptions(weight="factor")), cell_km=1)
    flows = trips(quick_fit("markov", data))
    assert flows.shape == (2, 2)
    assert flows.sum() == pytest.approx(2100)
