"""Cells are named, marked and found by where their people are."""

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.analysis.search import search
from mobility_core.space.localities import radius_km
from mobility_core.space.places import gazetteer, search_places
from mobility_core.space.sphere import distance_km

AUSTIN, SAN_ANTONIO = (30.266, -97.74), (29.425, -98.49)
STOCKHOLM, OSLO, GOTHENBURG = (59.331, 18.06), (59.913, 10.75), (57.707, 11.97)
DALLAS_AIRPORT = (32.897, -97.04)
SHINJUKU_STATION, SHINJUKU_OFFICE = (35.691, 139.7005), (35.6912, 139.7085)


def cells_of(*groups, cell_km=400):
    """A group is a position, how many people go there, and how often each does."""
    rows = [
        (f"{group}-{person}", pd.Timestamp("2024-01-01") + pd.Timedelta(days=day), *position)
        for group, (position, people, visits) in enumerate(groups)
        for person in range(people)
        for day in range(visits)
    ]
    frame = pd.DataFrame(rows, columns=["user", "time", "lat", "lon"])
    checkins = mc.read_checkins(frame, mc.ReadOptions(clean=False))
    return mc.Dataset(checkins, cell_km=cell_km).cells


def name_at(cells, position):
    [cell] = cells.locate(*np.transpose([position]))
    return cells.to_frame()["place"][cell]


def town(text):
    return tuple(search_places(text).loc[0, ["lat", "lon"]])


def km_from(cells, position):
    return distance_km(cells.lat, cells.lon, *position).min()


def test_people_name_a_cell_and_one_prolific_person_does_not():
    cells = cells_of((AUSTIN, 6, 2), (SAN_ANTONIO, 1, 500))
    assert cells.to_frame()["place"].tolist() == ["Austin"]
    assert km_from(cells, AUSTIN) < 2


def test_distances_run_between_the_people_and_not_from_the_sea():
    cells = cells_of((STOCKHOLM, 5, 1), (OSLO, 5, 1))
    assert cells.distance_km(0).max() == pytest.approx(distance_km(*STOCKHOLM, *OSLO), abs=3)


def test_a_few_people_are_not_revealed_by_a_name_or_a_centre():
    here, there = (cells_of((place, 4, 9)).to_frame() for place in (AUSTIN, (30.1, -97.3)))
    assert here.equals(there)
    assert km_from(cells_of((AUSTIN, 4, 9)), SAN_ANTONIO) < 2  # the biggest town, so on land


def test_a_crowd_at_an_airport_is_named_after_its_city():
    assert cells_of((DALLAS_AIRPORT, 9, 1)).to_frame()["place"].tolist() == ["Dallas"]


def test_a_cell_with_two_crowds_bears_both_names_and_is_found_by_either():
    cells = cells_of((OSLO, 9, 1), (GOTHENBURG, 6, 1), (AUSTIN, 5, 1))
    for text in ("oslo", "Göteborg"):
        assert search(cells, text).sentence == "Found Oslo & Gothenburg."


def test_a_district_names_the_cell_where_its_people_gather():
    cells = cells_of((SHINJUKU_STATION, 40, 1), (SHINJUKU_OFFICE, 5, 1), cell_km=0.5)
    [station] = cells.locate(*np.transpose([SHINJUKU_STATION]))
    for text in ("Shinjuku", "shinjuku station"):
        assert search(cells, text) == (station, "Found Shinjuku Station.")


def test_a_search_says_where_it_landed():
    sentence = search(cells_of((AUSTIN, 6, 2)), "San Antonio").sentence
    assert sentence == (
        "San Antonio, TX, United States lies in the cell called Austin, centred 120 km away."
    )


@pytest.mark.parametrize("cell_km", [25, 100, 400])
@pytest.mark.parametrize("text", ["Malmö", "Cambridge, UK", "Utrecht", "Boulder, CO", "Newark, NJ"])
def test_a_town_is_not_called_by_a_bigger_neighbour(text, cell_km):
    assert name_at(cells_of((town(text), 6, 1), cell_km=cell_km), town(text)) == text.split(",")[0]


def test_malmo_and_copenhagen_keep_their_names_when_one_has_its_crowd_at_the_airport():
    malmo, kastrup = (55.605, 13.0), (55.629, 12.648)
    cells = cells_of((malmo, 50, 1), (kastrup, 10, 1))
    assert [name_at(cells, each) for each in (malmo, kastrup)] == ["Malmö", "Copenhagen"]


def test_an_airport_names_a_large_cell_when_its_city_names_another():
    arlanda = (59.649, 17.93)
    cells = cells_of((STOCKHOLM, 20, 1), (arlanda, 10, 1), cell_km=25)
    assert name_at(cells, STOCKHOLM) == "Stockholm"
    assert name_at(cells, arlanda) == "Stockholm-Arlanda Airport"


def test_the_districts_of_a_city_count_together():
    districts = [(town(each), 2, 1) for each in ("Shinjuku", "Shibuya", "Ginza, Japan")]
    cells = cells_of(*districts, (town("Yokohama"), 5, 1))
    assert name_at(cells, town("Shinjuku")) == "Tokyo"


def test_a_large_cell_with_too_few_visitors_does_not_claim_that_they_were_in_its_biggest_town():
    assert cells_of((AUSTIN, 4, 1)).to_frame()["place"].tolist() == ["San Antonio region"]


def neighbouring_towns(seed, n=150):
    """Random pairs, 10 to 80 km apart, of which neither has districts or is one."""
    towns = gazetteer().query("population >= 20_000").drop_duplicates(["lat", "lon"])
    rng, radius, pairs = np.random.default_rng(seed), radius_km(towns["population"]), []
    lat, lon = towns["lat"].to_numpy(), towns["lon"].to_numpy()

    def km_to(row):
        return distance_km(lat[row], lon[row], lat, lon)

    def stands_alone(row):
        overlaps_a_bigger = (km_to(row) < radius + radius[row])[:row].any()
        return not (overlaps_a_bigger or towns["has_districts"].iloc[row])

    while len(pairs) < n:
        km = km_to(first := rng.integers(len(towns)))
        near = np.flatnonzero((km > 10) & (km < 80))
        if len(near) and stands_alone(first) and stands_alone(second := rng.choice(near)):
            pairs.append(towns.iloc[[first, second]])
    return pd.concat(pairs).drop_duplicates("name")


@pytest.mark.parametrize("cell_km", [1, 5, 25, 100, 400])
def test_among_random_pairs_of_neighbours_a_cell_is_named_for_its_most_visited_town(cell_km):
    towns = neighbouring_towns(seed=cell_km)
    towns["people"] = np.random.default_rng(0).permutation(len(towns)) + 5
    groups = [((each.lat, each.lon), each.people, 1) for each in towns.itertuples()]
    cells = cells_of(*groups, cell_km=cell_km)
    towns["cell"] = cells.locate(towns["lat"].to_numpy(), towns["lon"].to_numpy())
    busiest = towns.sort_values("people").groupby("cell")["name"].last()
    assert cells.towns.str.split(" & ").str[0].tolist() == busiest.tolist()


@pytest.mark.parametrize(
    ("text", "station"), [("Kawasaki", (35.5313, 139.697)), ("Ikebukuro", (35.7295, 139.7109))]
)
def test_a_search_opens_the_busy_cell_and_not_the_quiet_one_at_the_towns_point(text, station):
    cells = cells_of((station, 60, 1), (town(text), 5, 1), cell_km=0.5)
    assert [search(cells, text).cell] == cells.locate(*np.transpose([station])).tolist()
