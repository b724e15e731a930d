"""Pairs of zones with no path between them get no trips, and bend no fit."""

import numpy as np
import openmatrix
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from sample_data import COMMUTE_COSTS
from sample_data.commuters import MINUTES_POWER
from tests.flows.matrices import CASES, MINUTES, costs_of, read, same
from tests.making import quick_fit

BLANKS = pd.read_csv(CASES / "unreachable.csv").pivot(
    index="from_id", columns="to_id", values="travel_time"
)
EXPECTED = BLANKS.fillna(np.inf).to_numpy()


@pytest.fixture(scope="module")
def island():
    return read(CASES / "island_flows.csv")


@pytest.mark.parametrize("name", ["unreachable.csv", "no_path_code.csv"])
def test_an_island_keeps_all_its_trips_and_is_sent_no_others(name, island):
    assert island.total == 19_679
    assert same(costs_of(CASES / name, island), EXPECTED)
    with pytest.raises(mc.InputError, match=r"no path, for .* where trips were counted"):
        costs_of(CASES / name, read(CASES / "flows.csv"))


@pytest.mark.parametrize(
    "code", ["", "NA", "inf", "Infinity", -1, 999, 9999, 99999, 999999.99, 2147483647, "1e+20"]
)
def test_each_way_to_write_no_path(code, island, tmp_path):
    BLANKS.to_csv(tmp_path / "costs.csv", na_rep=str(code))
    assert same(costs_of(tmp_path / "costs.csv", island), EXPECTED)


def test_pairs_with_no_path_may_be_absent_or_have_the_code_that_omx_states(island, tmp_path):
    BLANKS.stack().dropna().rename("minutes").to_csv(tmp_path / "costs.csv")
    assert same(costs_of(tmp_path / "costs.csv", island), EXPECTED)
    with openmatrix.open_file(tmp_path / "costs.omx", "w") as file:
        file.create_matrix("time", obj=BLANKS.fillna(-7.7).to_numpy("f4"), attrs={"NA": -7.7})
    assert same(costs_of(tmp_path / "costs.omx", island), EXPECTED)


def test_a_real_cost_that_looks_like_a_code_is_kept(tmp_path):
    seconds = MINUTES * 60
    seconds.loc[1, 2] = 999
    seconds.to_csv(tmp_path / "costs.csv")
    assert same(costs_of(tmp_path / "costs.csv", read(CASES / "flows.csv")), seconds)


@pytest.fixture(scope="module")
def cut(rows, commutes, zones, tmp_path_factory):
    """The sample with a third of its pairs cut, one way, and one zone that nobody can leave."""
    costs, folder = pd.read_csv(COMMUTE_COSTS), tmp_path_factory.mktemp("cut")
    is_cut = (np.random.default_rng(0).random(len(costs)) < 1 / 3) | (costs["origin"] == "Z007")
    is_cut &= costs["origin"] != costs["destination"]
    costs.assign(minutes=costs["minutes"].mask(is_cut, 99999)).to_csv(folder / "costs.csv")
    zones.to_csv(folder / "zones.csv", index=False)
    kept = rows.merge(costs.loc[~is_cut, ["origin", "destination"]])
    return mc.Dataset(read(kept, folder / "zones.csv"), costs=folder / "costs.csv")


@pytest.mark.parametrize(
    "name", ["stay", "levy", "gravity", "radiation", "attributes", "latent", "affinity", "markov"]
)
def test_models_give_all_their_trips_to_pairs_with_a_path(name, cut):
    chances = np.exp(quick_fit(name, cut).log_probabilities(cut.domain.ask(range(120))))
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (chances > 0).tolist() == np.isfinite(cut.domain.rings.costs).tolist()


def test_fits_still_find_the_planted_power_of_minutes(cut):
    assert quick_fit("gravity", cut).weights_[0] == pytest.approx(MINUTES_POWER, abs=0.1)
    curve = analysis.distance_cost(quick_fit("latent", cut), cut).query("ring > 0")
    slope = np.polyfit(np.log(curve["distance_km"]), curve["rho"], 1)[0]
    assert slope == pytest.approx(MINUTES_POWER, abs=0.25)
    assert curve["implied"].to_numpy() == pytest.approx(curve["observed"], abs=0.005)


def test_arrivals_at_one_zone_agree_with_the_whole_table(cut):
    model, asked = quick_fit("latent", cut), cut.domain.ask(range(120))
    whole = np.exp(model.log_probabilities(asked)[:, 30])
    assert np.exp(model.toward(asked, 30)) == pytest.approx(whole, rel=1e-3)


def test_the_effects_of_attributes_are_finite(cut):
    assert np.isfinite(quick_fit("attributes", cut).effects_["log_factor"]).all()
