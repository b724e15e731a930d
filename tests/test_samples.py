import gzip

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.space.cells import Cells
from mobility_core.space.grids import EqualAreaGrid
from mobility_core.space.sphere import distance_km
from sample_data import SAMPLES, city, world
from sample_data.generate import SIMULATIONS, to_csv
from sample_data.world_cities import affinity

WORLD, CITY = SAMPLES.values()


def read(path, tiling):
    """Check-ins with their cell's name and country, and the step to the person's next one."""
    table = pd.read_csv(path, parse_dates=["time"])
    lat, lon = table["lat"].to_numpy(), table["lon"].to_numpy()
    keys, cell = np.unique(tiling.locate(lat, lon), return_inverse=True)
    names = Cells(tiling, keys).to_frame().rename(columns={"place": "name"})[["name", "country"]]
    table = table.join(names.iloc[cell].reset_index(drop=True))
    following = table.groupby("user").shift(-1)
    return table.assign(
        gap_hours=(following["time"] - table["time"]) / pd.Timedelta(hours=1),
        step_km=distance_km(lat, lon, following["lat"], following["lon"]),
    )


@pytest.fixture(scope="module")
def travel():
    return read(WORLD, EqualAreaGrid(400))


@pytest.fixture(scope="module")
def lisbon():
    return read(CITY, EqualAreaGrid(0.5, reference_lat=38.7))


def test_every_title_says_that_the_sample_is_simulated():
    assert all("simulated" in title for title in SAMPLES)


@pytest.mark.parametrize("path", SAMPLES.values(), ids=lambda path: path.name)
def test_the_committed_file_is_what_the_generator_writes(path):
    assert gzip.decompress(path.read_bytes()).splitlines() == (
        to_csv(SIMULATIONS[path]()).splitlines()
    )


def test_time_runs_forward_and_nobody_outruns_their_transport(travel, lisbon):
    for table, top_kmh in [(travel, world.FLIGHT_KMH), (lisbon, city.TRAVEL_KMH)]:
        assert table["gap_hours"].min() > 0
        assert (table["step_km"] / table["gap_hours"]).max() < top_kmh


def test_the_samples_fill_a_few_hundred_cells(travel, lisbon):
    assert 200 <= travel["name"].nunique() <= 300
    assert 300 <= lisbon["name"].nunique() <= 500


def test_the_showcase_cities_have_plenty_of_travellers(travel):
    people = travel.groupby("name")["user"].nunique()
    assert people.idxmax() == "Paris"
    assert people[["Kansas City", "Honolulu"]].min() > 100


def test_traveller_types_differ_in_how_far_they_go(travel):
    trips = travel[travel["step_km"] > 50]
    km = trips["step_km"].groupby(trips["user"].map(lambda user: world.PEOPLE[user].name)).median()
    assert km["homebody"] < km["regional"] < km["backpacker"] < km["long-haul"]


def test_a_planted_tie_shows_in_where_people_go(travel):
    first_seen_in = travel.groupby("user")["country"].transform("first")
    visitors = travel[first_seen_in == "France"].groupby("country")["user"].nunique()
    assert affinity("France", "Vietnam") > affinity("France", "Thailand")
    assert visitors["Vietnam"] > 2 * visitors.get("Thailand", 0)


def test_offices_are_visited_on_weekdays_by_local_daylight(lisbon):
    local = lisbon.loc[lisbon["category"] == "Office", "time"].dt.tz_convert("Europe/Lisbon")
    assert local.dt.day_of_week.max() == 4
    assert local.dt.hour.between(6, 17).all()


def test_the_city_is_read_with_its_venues_and_each_but_a_home_has_a_name_of_its_own():
    venues = mc.Dataset(mc.read_checkins(CITY), by_place=True).cells.to_frame()
    rows = pd.read_csv(CITY).drop_duplicates(["lat", "lon"]).set_index("venue_id")
    assert sorted(venues["cell"]) == sorted(rows.index)
    public = venues[venues["category"] != "Home"]
    assert public["place"].tolist() == rows["venue_name"][public["cell"]].tolist()
