import numpy as np
import pytest

from mobility_core.space.cells import Cells
from mobility_core.space.grids import BoxGrid, EqualAreaGrid
from mobility_core.space.places import search_places


def names_of(tiling, keys):
    return Cells(tiling, keys).to_frame().rename(columns={"place": "name"})[["name", "country"]]


def names_under(tiling, *texts):
    lat, lon = np.transpose([search_places(text).loc[0, ["lat", "lon"]].tolist() for text in texts])
    return names_of(tiling, np.unique(tiling.locate(lat, lon)))


@pytest.mark.parametrize(
    ("city", "country"),
    [("Paris", "France"), ("Kansas City", "United States"), ("Honolulu", "United States")],
)
def test_a_large_cell_is_named_after_its_biggest_city(city, country):
    assert names_under(EqualAreaGrid(400), city).to_numpy().tolist() == [[city, country]]


@pytest.mark.parametrize("city", ["New York", "Paris", "Shanghai", "Tokyo"])
def test_a_small_cell_is_not_named_after_a_metropolis(city):
    name = names_under(EqualAreaGrid(0.5), city)["name"][0]
    assert name.split(" of ")[-1] not in {city, f"{city} City"}


def test_a_small_cell_is_named_after_the_district_in_it():
    assert names_under(EqualAreaGrid(0.5), "Tribeca")["name"][0] == "Tribeca"


def test_an_empty_cell_is_described_from_the_nearest_place():
    lat, lon = search_places("Hanga Roa").loc[0, ["lat", "lon"]]
    one_degree_north = BoxGrid(1, 1, lat + 0.9, lon - 0.1, lat + 1.1, lon + 0.1)
    named = names_of(one_degree_north, np.array([0]))
    assert named.to_numpy().tolist() == [["111 km N of Hanga Roa", "Chile"]]


def test_namesakes_are_told_apart_by_state_or_country():
    names = names_under(EqualAreaGrid(25), "Paris", "Paris, TX")["name"]
    assert set(names) == {"Paris, France", "Paris, TX"}


@pytest.mark.parametrize("box", [(40.5, -74.3, 41, -73.7), (-18, 179, -16, -179), (0, -31, 1, -30)])
def test_every_cell_of_a_fine_grid_has_a_name_of_its_own(box):
    named = names_of(BoxGrid(140, 140, *box), np.arange(140 * 140))
    assert named["name"].nunique() == named["country"].count() == 140 * 140
