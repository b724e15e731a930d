from dataclasses import replace

import numpy as np
import openmatrix
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.analysis import deterrence
from sample_data import COMMUTE_COSTS
from sample_data.commuters import MINUTES_POWER
from tests.making import quick_fit

LONG = pd.read_csv(COMMUTE_COSTS)
LONG["minutes"] += LONG["origin"] < LONG["destination"]  # so that the way matters
SQUARE = LONG.pivot_table("minutes", "origin", "destination")


def write_omx(path):
    with openmatrix.open_file(path, "w") as file:
        file["minutes"] = SQUARE.to_numpy()[::-1, ::-1]
        file.create_mapping("zone", SQUARE.index[::-1].to_numpy("S"))


LAYOUTS = {
    "long.csv": lambda path: LONG.to_csv(path, index=False),
    "backwards.csv": lambda path: LONG.iloc[:, [1, 0, 2]].to_csv(path, index=False, sep=";"),
    "square.csv": SQUARE.to_csv,
    "long.parquet": LONG.to_parquet,
    "square.parquet": SQUARE.to_parquet,
    "skim.omx": write_omx,
}


def read(table, data, path, **settings):
    table.to_csv(path / "costs.csv", index=False)
    return data.variant(costs=path / "costs.csv", **settings).domain.rings.costs


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_costs(name, commutes, tmp_path):
    LAYOUTS[name](tmp_path / name)
    rings = commutes.variant(costs=tmp_path / name).domain.rings
    assert (rings.costs == SQUARE.to_numpy() * (1 - np.eye(120))).all()
    assert rings.unit == ("cost" if "square" in name else "minutes")


def test_a_missing_pair_takes_the_way_back_or_is_refused_if_travelled(commutes, tmp_path):
    assert read(LONG.drop(index=1), commutes, tmp_path)[0, 1] == SQUARE.iloc[1, 0]
    with pytest.raises(mc.InputError, match=r"no cost, or no path.*Z001 to Z002"):
        read(LONG.drop(index=[1, 120]), commutes, tmp_path)


def test_costs_are_not_needed_between_regions(commutes, zones, tmp_path):
    district = zones.set_index(zones.columns[0])["district"]
    inside = LONG[LONG["origin"].map(district) == LONG["destination"].map(district)]
    costs = read(inside, commutes, tmp_path, within="district")
    assert np.isfinite(costs).sum() == len(inside)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (LONG.assign(fare=2), r"\(--cost minutes\) or 'fare' \(--cost fare\)"),
        (LONG.assign(minutes=-1), "negative"),
        (pd.concat([LONG, LONG.assign(minutes=99)]), "two costs"),
        (LONG.assign(origin="elsewhere"), "no cost"),
        (LONG[["origin", "destination"]], "needs an origin"),
    ],
)
def test_bad_costs_are_refused_with_the_cause(table, message, commutes, tmp_path):
    with pytest.raises(mc.InputError, match=message):
        read(table, commutes, tmp_path)


def test_gravity_recovers_the_planted_power_of_minutes(gravity):
    assert gravity.weights_[0] == pytest.approx(MINUTES_POWER, abs=0.1)


def test_latent_curves_are_in_minutes_and_are_saved_so(timed, commutes, tmp_path):
    assert timed.fingerprint != commutes.fingerprint
    mc.save_model(model := quick_fit("latent", timed), tmp_path / "model")
    loaded, asked = mc.load_model(tmp_path / "model"), timed.domain.ask(range(120))
    assert loaded.domain.unit == "minutes"
    assert loaded.log_probabilities(asked) == pytest.approx(model.log_probabilities(asked), 1e-5)
    curve = analysis.distance_cost(loaded, timed).query("ring > 0")
    slope = np.polyfit(np.log(curve["distance_km"]), curve["rho"], 1)[0]
    assert slope == pytest.approx(MINUTES_POWER, abs=0.25)


def test_costs_need_zones(town):
    with pytest.raises(mc.InputError, match="Costs join zones by their ids"):
        quick_fit("gravity", replace(town, costs=COMMUTE_COSTS))


def test_a_border_is_not_taken_for_a_cost_of_distance(commutes):
    data = mc.Dataset(commutes.checkins, costs=COMMUTE_COSTS, within="district")
    curve = analysis.distance_cost(quick_fit("latent", data), data)
    assert deterrence.ratio(curve, 9, 18) == pytest.approx(2**MINUTES_POWER, 0.15)
