"""Parameters planted in simulated transitions come back out."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import mobility_core as mc
from mobility_core.models.latent import cluster
from mobility_core.models.latent.factors import Factors
from sample_data import world_cities
from tests.making import START, quick_fit
from tests.planted import distances, walk

SIDE, PEOPLE, STEPS = 7, 600, 60
GAPS_S = np.array([1500, 20_000])
SLOPES = np.array([[3.0, 2.0], [1.2, 0.3]])  # by type and gap
SHARES = [0.7, 0.3]


@pytest.fixture(scope="module")
def planted():
    random, n_cells = np.random.default_rng(1), SIDE**2
    lat, lon = (np.indices((SIDE, SIDE)).reshape(2, -1) + 0.5) * 0.01
    rho = -SLOPES[:, :, None, None] * np.log1p(
        np.hypot(lat - lat[:, None], lon - lon[:, None]) * 100
    )
    u, v = random.normal(0, 0.6, (2, n_cells, 2))
    truth = Factors(rho[:, :, 0], random.normal(0, 0.7, n_cells), u, v, np.zeros(n_cells))
    cumulative = softmax(rho + truth.alpha + u @ v.T, axis=-1).cumsum(axis=-1)

    kind = random.choice(2, PEOPLE, p=SHARES)
    gap = random.integers(2, size=(STEPS, PEOPLE))
    path = [random.integers(n_cells, size=PEOPLE)]
    for step in range(1, STEPS):
        path.append(
            (cumulative[kind, gap[step], path[-1]] < random.random((PEOPLE, 1))).sum(axis=1)
        )
    table = {
        "user": np.tile([f"{person:03}" for person in range(PEOPLE)], STEPS),
        "time": START + pd.to_timedelta(GAPS_S[gap].cumsum(axis=0).ravel(), "s"),
        "lat": 40 + lat[np.ravel(path)],
        "lon": lon[np.ravel(path)] * 1.3,
    }
    box = (40, 0, 40 + SIDE / 100, SIDE * 0.013)
    data = mc.Dataset(
        mc.read_checkins(pd.DataFrame(table)), grid=(SIDE, SIDE), bounds=box, time_bins=2
    )
    return data, truth.centred(data.domain.cell_counts.visitors), kind


@pytest.fixture(scope="module")
def model(planted):
    return mc.MODELS["cluster"].create(n_types=2).fit(planted[0])


def correlation(first, second):
    return np.corrcoef(np.ravel(first), np.ravel(second))[0, 1]


def test_desirability_is_recovered(planted, model):
    truth = planted[1]
    assert np.abs(model.factors.alpha - truth.alpha).mean() < 0.1
    assert correlation(quick_fit("latent", planted[0]).factors.alpha, truth.alpha) > 0.9


def test_affinities_are_recovered(planted, model):
    truth, fitted = planted[1], model.factors
    assert correlation(fitted.u @ fitted.v.T, truth.u @ truth.v.T) > 0.9


def test_each_types_distance_cost_is_recovered(planted, model):
    ring = planted[0].domain.rings.around(np.array([0]))[0]
    assert np.abs(model.factors.rho[:, :, ring] - planted[1].rho).mean() < 0.2


def test_types_and_their_shares_are_recovered(planted, model):
    data, _, kind = planted
    everyone = mc.Queries.after(data.sequences, np.arange(STEPS - 1, PEOPLE * STEPS, STEPS))
    assert np.mean(model.membership(everyone).argmax(axis=1) == kind) > 0.98
    assert model.shares_ == pytest.approx(np.bincount(kind) / PEOPLE, abs=0.02)


@pytest.mark.parametrize(("slopes", "n_types"), [([1.5], 1), ([2.5, 2.5, 1], 2)])
def test_the_number_of_types_owes_nothing_to_the_people_held_out(slopes, n_types):
    """From factors of the same people, and from those of other people who travel alike."""
    log_odds = -np.resize(slopes, 30)[:, None, None] * np.log1p(distances(5))
    data, others = (walk(log_odds, 30, 80, np.random.default_rng(seed)) for seed in (0, 1))
    for source in (data, others):
        model = mc.MODELS["cluster"].create().fit(data, base=quick_fit("affinity", source))
        assert len(model.type_shares) == n_types


def test_the_world_samples_country_affinities_are_recovered(world):
    _, _, u, v, _ = quick_fit("affinity", world).factors
    fitted, country = u @ v.T, world.cells.to_frame()["country"].to_numpy()
    planted = np.array([[world_cities.affinity(a, b) for b in country] for a in country])
    np.fill_diagonal(planted, 0)
    levels = (1, world_cities.SHARED_LANGUAGE, world_cities.OWN_COUNTRY)
    neither, language, own = (fitted[planted == level].mean() for level in levels)
    assert neither < 0 < language < own

    # Ties belong to residents, so they show from the countries with the most of them.
    for (home, abroad), factor in world_cities.TIES.items():
        if home in ("France", "United States"):
            tie = fitted[np.ix_(country == home, country == abroad)].mean()
            assert tie * np.sign(np.log(factor)) > 0.4, (home, abroad)


def test_a_huge_file_learns_its_types_from_a_sample_of_people(world, monkeypatch):
    affinity = mc.MODELS["affinity"].create().fit(world)
    whole = mc.MODELS["cluster"].create(n_types=2).fit(world, base=affinity)
    monkeypatch.setattr(cluster, "MOST_CHECKINS", world.checkins.n_checkins // 2)
    sampled = mc.MODELS["cluster"].create(n_types=2).fit(world, base=affinity)
    assert sampled.type_shares == pytest.approx(whole.type_shares, abs=0.1)
    assert sampled.factors.alpha == pytest.approx(affinity.factors.alpha)
