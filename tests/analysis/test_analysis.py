import numpy as np
import pytest

import mobility_core as mc
from mobility_core import analysis
from tests.making import checkins, hourly, quick_fit


@pytest.fixture(scope="module")
def cluster(world):
    return quick_fit("cluster", world)


@pytest.mark.parametrize(
    ("typed", "place"),
    [("paris", "Paris"), ("Versailles", "Paris"), ("Kansas City, MO", "Kansas City")],
)
def test_a_place_is_found_by_name(world, typed, place):
    assert world.cells.to_frame()["place"][analysis.find_cell(world.cells, typed)] == place


def test_a_place_outside_the_data_says_so(town):
    with pytest.raises(mc.InputError, match=r"Nobody .* near Tokyo"):
        analysis.find_cell(town.cells, "Tokyo")


def test_destinations_given_a_move_leave_out_the_source(cluster):
    table = analysis.where_next(cluster, mc.Queries.from_cells(7, 0))
    assert np.isnan(table["if_moving"][7])
    assert table["if_moving"].sum() == pytest.approx(1)


def test_observed_counts_respect_the_interval():
    rows = checkins(a=[(0, 0), (1, 5), (2, 0), (32, 9)], b=hourly(0, 5))
    data = mc.Dataset(rows, cell_km=1, time_bins=2)
    assert analysis.observed_from(data, 0)["transitions"].tolist() == [0, 2, 1]
    assert analysis.observed_from(data, 0, interval=0)["people"].tolist() == [0, 2, 0]


def test_one_prolific_person_cannot_top_the_desirability():
    crowd = {f"p{n}": hourly(n % 4, 5, 6 + n % 4) for n in range(24)}
    data = mc.Dataset(checkins(regular=hourly(*[9, 9, 9, 0] * 100), **crowd), cell_km=1)
    table = analysis.desirability(mc.fit("latent", data), data)
    assert table["checkins"].idxmax() == 8
    assert table["desirability"].idxmax() == 4


def test_implied_trip_lengths_match_those_observed(world):
    costs = analysis.distance_cost(quick_fit("latent", world), world)
    assert costs.groupby("interval")["implied"].sum().to_numpy() == pytest.approx(1)
    well_seen = costs[costs["support"] > 100]
    assert well_seen["implied"].to_numpy() == pytest.approx(well_seen["observed"], rel=0.1)


def test_traveller_types_run_from_near_to_far(cluster, world):
    types = analysis.traveller_types(cluster, world)
    assert types["share"].sum() == pytest.approx(1)
    assert types["median_move_km"].iloc[-1] > 3 * types["median_move_km"].iloc[0]


def test_affinity_maps_and_pairs_agree(cluster, world):
    pair = analysis.affinity_pairs(cluster, world).iloc[0]
    leaving = analysis.affinities(cluster, pair["origin"])["from"]
    arriving = analysis.affinities(cluster, pair["destination"])["to"]
    assert leaving[pair["destination"]] == pytest.approx(pair["fitted"])
    assert arriving[pair["origin"]] == pytest.approx(pair["fitted"], abs=1e-4)


def test_each_person_is_predicted_from_their_latest_checkin():
    model = mc.fit("markov", mc.Dataset(checkins(a=hourly(*[0, 3, 6] * 9)), cell_km=1))
    with pytest.warns(UserWarning, match="1 of 3 check-ins lie outside"):
        table = mc.predict(model, checkins(x=[(5, 0), (1, 3)], y=hourly(7)), top=2)
    assert table[["user", "rank"]].to_numpy().tolist() == [["x", 1], ["x", 2], ["y", 1], ["y", 2]]
    assert table["cell"][::2].tolist() == model.domain.cells.ids[[1, 0]].tolist()
