"""A small cell is named for what people go there for."""

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.analysis.search import search

JFK_TERMINAL, PENN_STATION = (40.6452, -73.7845), (40.7504, -73.9930)
TRIBECA, JAMAICA, KAWASAKI = (40.7154, -74.0093), (40.6915, -73.8057), (35.5313, 139.697)


def venue(position, people, category=None, name=None, visits=1):
    return [(person, *position, category, name) for person in range(people) for _ in range(visits)]


def dataset_of(*venues, **layout):
    columns = ["user", "lat", "lon", "category", "venue_name"]
    frame = pd.concat(
        pd.DataFrame(rows, columns=columns).assign(venue_id=f"v{n}")
        for n, rows in enumerate(venues)
    ).dropna(axis=1, how="all")
    frame["time"] = pd.date_range("2024-01-01", periods=len(frame), freq="D")
    if layout.pop("without_ids", False):
        del frame["venue_id"]
    named = {"place_name": "venue_name"} if {"venue_id", "venue_name"} <= {*frame} else {}
    checkins = mc.read_checkins(frame.reset_index(drop=True), mc.ReadOptions(clean=False, **named))
    return mc.Dataset(checkins, **layout or {"cell_km": 0.5})


def name_at(data, position):
    [cell] = data.cells.locate(*np.transpose([position]))
    return data.cells.to_frame()["place"][cell]


@pytest.mark.parametrize("without_ids", [False, True])
@pytest.mark.parametrize(
    ("position", "category", "name", "expected"),
    [
        (TRIBECA, "Bar", "The Anchor", "The Anchor"),
        (TRIBECA, "Train Station", None, "Train station, Tribeca"),
        (TRIBECA, "BBQ Joint", None, "BBQ joint, Tribeca"),
        (TRIBECA, "Furniture / Home Store", None, "Furniture / home store, Tribeca"),
        (TRIBECA, "Other Great Outdoors", None, "Tribeca"),
        (TRIBECA, None, None, "Tribeca"),
        (JFK_TERMINAL, "Airport", "Terminal 4", "Terminal 4"),
        (JFK_TERMINAL, "Airport", None, "JFK Airport"),
        (JFK_TERMINAL, None, None, "JFK Airport"),
        (JFK_TERMINAL, "Hotel", None, "Hotel near JFK Airport"),
        (PENN_STATION, "Train Station", None, "Penn Station"),
        (PENN_STATION, "Gas Station", None, "Gas station near Penn Station"),
    ],
)
def test_the_file_speaks_first_then_landmarks_then_the_district(
    position, category, name, expected, without_ids
):
    data = dataset_of(
        venue(position, 6, category, name), venue(JAMAICA, 1), without_ids=without_ids
    )
    assert name_at(data, position) == expected


def test_a_venue_needs_five_people_however_often_they_come():
    regulars, quiet = venue(TRIBECA, 4, "Gym", "Iron", visits=50), venue(JAMAICA, 1)
    assert name_at(dataset_of(regulars, quiet), TRIBECA) == "Tribeca"
    assert name_at(dataset_of(regulars, venue(TRIBECA, 5, "Bar", "Mo"), quiet), TRIBECA) == "Mo"


HOMES = [
    ("Home (private)", "Chez Ada"),
    ("home", None),
    ("Residential Building (Apartment / Condo)", "The Ada"),
    ("Housing Development", None),
    ("Fraternity House", "Ada Ada Ada"),
    ("College Residence Hall", None),
    ("private_residence", None),
    ("自宅", None),
]


@pytest.mark.parametrize(("category", "name"), [*HOMES, (None, "Ada's House"), ("Bar", "Home")])
def test_a_home_never_names_a_cell(category, name):
    home, quiet = venue(TRIBECA, 30, category, name), venue(JAMAICA, 1)
    assert name_at(dataset_of(home, quiet), TRIBECA) == "Tribeca"
    assert name_at(dataset_of(home, venue(TRIBECA, 5, "Park"), quiet), TRIBECA) == "Park, Tribeca"


def test_a_home_stays_a_home_when_its_guests_call_it_something_else():
    rows = venue(TRIBECA, 9, "Visit", "Ada") + venue(TRIBECA, 1, "Home", "Ada")
    assert name_at(dataset_of(rows, venue(JAMAICA, 1)), TRIBECA) == "Tribeca"


@pytest.mark.parametrize(("category", "name"), HOMES)
def test_a_home_is_not_named_as_one_when_venues_are_the_places(category, name):
    data = dataset_of(venue(TRIBECA, 9, category, name), venue(JAMAICA, 1, "Bar"), by_place=True)
    assert data.cells.to_frame()["place"].tolist() == ["Place near Tribeca", "Bar near Jamaica"]


def test_a_landmark_names_the_most_visited_of_its_venues():
    gate = (JFK_TERMINAL[0] - 0.003, JFK_TERMINAL[1])
    data = dataset_of(venue(gate, 5, "Airport"), venue(JFK_TERMINAL, 9, "Airport"), by_place=True)
    assert data.cells.to_frame()["place"].tolist() == ["Airport near JFK Airport", "JFK Airport"]


def test_branches_of_a_chain_are_told_apart_by_district():
    data = dataset_of(*(venue(each, 6, "Café", "Beans") for each in (TRIBECA, JAMAICA)))
    assert set(data.cells.to_frame()["place"]) == {"Beans, Tribeca", "Beans, Jamaica"}


def test_one_venue_does_not_name_a_cell_that_holds_a_whole_city():
    data = dataset_of(venue(TRIBECA, 9, "Bar", "Mo"), venue(JAMAICA, 1), cell_km=400)
    assert name_at(data, TRIBECA) == "New York City"


@pytest.mark.parametrize(
    ("name", "found"),
    [(None, "Train station, Kawasaki"), ("JR 川崎駅", "JR 川崎駅, in Kawasaki, Japan")],
)
def test_a_town_is_found_where_its_people_are_whatever_that_cell_is_called(name, found):
    town_hall = (35.5206, 139.7172)
    data = dataset_of(venue(KAWASAKI, 40, "Train Station", name), venue(town_hall, 2))
    assert search(data.cells, "Kawasaki").sentence == f"Found {found}."


def test_names_survive_saving(tmp_path):
    data = dataset_of(
        venue(TRIBECA, 6, "Bar", "Mo"), venue(JAMAICA, 6, "Park"), venue(JFK_TERMINAL, 6)
    )
    mc.save_model(mc.fit("markov", data), tmp_path / "model.npz")
    loaded = mc.load_model(tmp_path / "model.npz").domain.cells.to_frame()
    assert loaded["place"].tolist() == ["JFK Airport", "Park, Jamaica", "Mo"]
    assert loaded.equals(data.cells.to_frame())
