"""A simulated world is read back through the public API, and a featureless one yields nothing."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import mobility_core as mc
from mobility_core import analysis
from mobility_core.analysis import deterrence
from tests.making import START
from tests.planted import distances

SIDE, CELL_KM, PEOPLE, DAYS = 12, 1.112, 1500, 30
SLOPE, BORDER = 1.5, 0.4
ROW, COLUMN = np.divmod(np.arange(SIDE**2), SIDE)
IS_EAST = COLUMN >= 7
TIE, TIE_FACTOR = (14, 53), 10
SUBURB, SUBURB_FACTOR = (40, np.flatnonzero((ROW // 2 == 4) & (COLUMN <= 1))), 5
DISTRICT = np.flatnonzero((ROW >= 4) & (ROW <= 6) & (COLUMN >= 8) & (COLUMN <= 11))
BEFORE, AFTER = "2024-03-04..2024-03-31", "2024-04-01..2024-04-03"
KM = CELL_KM * distances(SIDE)


class World(NamedTuple):
    data: mc.Dataset  # before the district closes
    later: mc.Dataset
    model: mc.Model
    pull: np.ndarray
    chances: np.ndarray


def world(seed, planted=False, borders=False):
    """Daily check-ins. The chance of a place falls as a power of its distance."""
    random = np.random.default_rng(seed)
    alpha = random.normal(0, 0.6, SIDE**2)
    alpha[[*TIE, SUBURB[0]]] = 0.5  # so that they have the moves for a test
    log_odds = alpha - SLOPE * np.log(KM + np.eye(SIDE**2))
    if borders:
        log_odds += np.log(BORDER) * (IS_EAST[:, None] != IS_EAST)
    if planted:
        log_odds[TIE] += np.log(TIE_FACTOR)
        log_odds[SUBURB] += np.log(SUBURB_FACTOR)
    closed = log_odds - 50 * planted * np.isin(range(SIDE**2), DISTRICT)
    path = [random.integers(SIDE**2, size=PEOPLE)]
    for day in range(1, DAYS + 1):
        cumulative = softmax(log_odds if day < 28 else closed, axis=1).cumsum(axis=1)
        path.append((cumulative[path[-1]] < random.random((PEOPLE, 1))).sum(axis=1))
    table = {
        "user": np.tile([f"p{person}" for person in range(PEOPLE)], DAYS + 1),
        "time": START + pd.to_timedelta(12 + 24 * np.arange(DAYS + 1).repeat(PEOPLE), "h"),
        "lat": 1 + (ROW[np.ravel(path)] + 0.5) / 100,
        "lon": 10 + (COLUMN[np.ravel(path)] + 0.5) / 100,
    }
    box = (1, 10, 1 + SIDE / 100, 10 + SIDE / 100)
    data = mc.Dataset(mc.read_checkins(pd.DataFrame(table)), grid=(SIDE, SIDE), bounds=box)
    before, after = (data.variant(slice=days) for days in (BEFORE, AFTER))
    model = mc.MODELS[mc.DEFAULT_MODEL].create().fit(before)
    return World(before, after, model, np.exp(alpha), softmax(log_odds, axis=1))


@pytest.fixture(scope="module")
def planted():
    return world(0, planted=True, borders=True)


@pytest.fixture(scope="module")
def regions(planted):
    return mc.regions(planted.data)


@pytest.fixture(scope="module", params=[1, 2])
def plain(request):
    return world(request.param)


def times_less_likely(found, near_km=2, far_km=8):
    return 1 / deterrence.ratio(analysis.distance_cost(found.model, found.data), near_km, far_km)


def test_the_cost_of_distance_is_read_back_within_15_percent(plain):
    assert times_less_likely(plain) == pytest.approx(4**SLOPE, rel=0.15)


def test_with_a_border_the_cost_of_distance_includes_the_crossings_at_each_distance(planted):
    def mean_border(km):
        weights = planted.pull * (abs(np.log((KM + 1e-9) / km)) < 0.15)
        return np.average(np.where(IS_EAST[:, None] != IS_EAST, BORDER, 1), weights=weights)

    truth = 4**SLOPE * mean_border(2) / mean_border(8)
    assert times_less_likely(planted) == pytest.approx(truth, rel=0.15)


def test_desirability_is_read_back_within_20_percent_on_average(planted):
    found = analysis.desirability(planted.model, planted.data)["desirability"]
    error = np.log(found / planted.pull * np.median(planted.pull))
    assert error.abs().mean() < 0.2
    assert np.corrcoef(np.log(found), np.log(planted.pull))[0, 1] > 0.95


@pytest.mark.parametrize("name", ["affinity", "symmetric-affinity", "cluster"])
def test_affinity_averages_one_at_every_distance(planted, name):
    data, settings = planted.data, {"n_types": 2} if name == "cluster" else {}
    model = mc.MODELS[name].create(**settings).fit(data)
    cells = range(SIDE**2)
    affinity = np.exp([analysis.affinities(model, cell)["from"] for cell in cells])
    flows = np.array([analysis.departures_from(model, data, cell)["expected"] for cell in cells])
    ring = data.domain.rings.around(np.array(cells)).ravel()
    means = np.bincount(ring, flows.ravel()) / np.bincount(ring, (flows / affinity).ravel())
    assert means == pytest.approx(1, abs=0.02)
    assert affinity.std() > 0.2


def test_a_model_saved_without_its_baseline_has_the_same_factors_and_chances(planted, tmp_path):
    mc.save_model(planted.model, tmp_path / "new.npz")
    arrays = dict(np.load(tmp_path / "new.npz"))
    np.savez(tmp_path / "old.npz", **{k: v for k, v in arrays.items() if "baseline" not in k})
    old = planted._replace(model=mc.load_model(tmp_path / "old.npz"))
    assert times_less_likely(old) == pytest.approx(times_less_likely(planted), rel=0.02)
    query = planted.data.domain.ask(range(SIDE**2))
    assert (old.model.log_probabilities(query) == planted.model.log_probabilities(query)).all()


def test_dearer_distance_is_read_from_the_cost_of_distance(planted):
    """A curve that affinity had bent would give another answer than the model with none."""
    plain = mc.MODELS["latent"].create().fit(planted.data)
    found, expected = (analysis.what_if(m, distance_cost=2) for m in (planted.model, plain))
    assert np.corrcoef(found["change"], expected["change"])[0, 1] > 0.95
    assert found["change"].std() == pytest.approx(expected["change"].std(), rel=0.15)


def test_the_border_is_found_with_its_cost_within_a_tenth(regions):
    assert (regions.of_cell == regions.of_cell[-1]).tolist() == IS_EAST.tolist()
    assert regions.table["border"].tolist() == pytest.approx([BORDER] * 2, rel=0.1)
    assert regions.margins["low"][0] - 0.02 < BORDER < regions.margins["high"][0] + 0.02


def test_the_borders_width_is_the_distance_that_would_deter_as_much(planted, regions):
    crossing = IS_EAST[:, None] != IS_EAST
    unhindered = (planted.chances / BORDER)[crossing]
    longer = (1 + regions.table["width_km"][0] / KM[crossing]) ** -SLOPE
    assert np.average(longer, weights=unhindered) == pytest.approx(BORDER, rel=0.15)


def test_the_tie_is_found_with_its_factor_within_35_percent(planted, regions):
    first = analysis.ties(planted.model, planted.data, TIE[0], "from", regions).iloc[0]
    assert (first["kind"], first["cells"].tolist()) == ("place", [TIE[1]])
    assert first["transitions"] / first["expected"] == pytest.approx(TIE_FACTOR, rel=0.35)
    back = analysis.ties(planted.model, planted.data, TIE[1], "to").iloc[0]
    assert back[["transitions", "expected"]].tolist() == pytest.approx(
        first[["transitions", "expected"]].tolist()
    )
    pairs = analysis.affinity_pairs(planted.model, planted.data).set_index(
        ["origin", "destination"]
    )
    assert pairs.loc[TIE, "expected"] == pytest.approx(first["expected"])


def test_a_tie_to_a_neighbourhood_is_found_as_one(planted):
    source, suburb = SUBURB
    first = analysis.ties(planted.model, planted.data, source).iloc[0]
    assert first["kind"] == "neighbourhood"
    assert len(np.intersect1d(first["cells"], suburb)) >= 3
    assert first["low"] < SUBURB_FACTOR * 1.3
    assert first["high"] > SUBURB_FACTOR


def test_expected_is_what_the_model_with_no_affinity_gives(planted):
    plain = mc.MODELS["latent"].create().fit(planted.data)
    table = analysis.departures_from(plain, planted.data, 70)
    moves = table["transitions"].drop(70).sum()
    expected = analysis.tie_guesses(planted.model, planted.data, 70)["expected"]
    assert expected.tolist() == pytest.approx(moves * table["if_moving"].fillna(0), rel=0.05)


def test_the_closed_district_is_one_area_and_comes_first(planted):
    first = analysis.changed_areas(planted.data, planted.later).iloc[0]
    assert sorted(first["cells"]) == DISTRICT.tolist()
    assert first["count_b"] == 0
    table = analysis.contrast(planted.data, planted.later)
    assert table.index[table["area"] == first["place"]].tolist() == DISTRICT.tolist()
    assert table["count_a"][DISTRICT].sum() == first["count_a"]


def test_a_world_with_none_of_them_yields_no_finding(plain):
    assert len(mc.regions(plain.data)) == 1
    assert analysis.affinity_pairs(plain.model, plain.data).empty
    halves = mc.regions(plain.data, count=2)
    found = [analysis.ties(plain.model, plain.data, c, "from", halves) for c in range(SIDE**2)]
    # Each place is allowed a false tie one time in twenty, and the page opens on the busiest.
    assert sum(map(len, found)) <= 0.01 * len(found)
    assert found[analysis.popularity(plain.data)["people"].idxmax()].empty
    assert analysis.changed_areas(plain.data, plain.later).empty
