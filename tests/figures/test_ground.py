import io
import json
import re

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

import mobility_core as mc
from mobility_core.figures import Map, Scale, ground, land
from mobility_core.figures.basemap import LIGHT
from mobility_core.figures.camera import Camera, mercator
from mobility_core.figures.colours import count, css
from mobility_core.space.sphere import Bounds

MANHATTAN = Bounds(40.70, -74.03, 40.80, -73.93)
# Each (lat, lon) is in the water, by the bundled shores.
PIER, BRIDGE, FERRY = (40.761, -74.011), (40.707, -73.991), (40.68, -74.04)
HUDSON = 40.78, -73.997


@pytest.fixture(scope="module")
def data():
    """Five people go between a pier and a bridge, and one of them takes a ferry."""
    rows = [(user, *spot) for user in range(5) for spot in (PIER, BRIDGE)] + [(0, *FERRY)]
    table = pd.DataFrame(rows, columns=["user", "lat", "lon"])
    table["time"] = pd.date_range("2024", periods=len(table), freq="h")
    return mc.Dataset(mc.read_checkins(table), cell_km=0.5)


def covers(geojson, *spots):
    shapes = shapely.from_geojson([json.dumps(each) for each in json.loads(geojson)])
    return [bool(shapely.contains_xy(shapes, lon, lat).any()) for lat, lon in spots]


def test_no_water_is_drawn_where_anybody_was(data):
    spots, found = (PIER, BRIDGE, FERRY, HUDSON), ground.of_data(data, MANHATTAN)
    assert covers(land.geojson(MANHATTAN)[0], *spots) == [False] * 4
    assert covers(found.private_land, *spots) == [True, True, True, False]
    assert covers(found.private_water, *spots) == [False, False, False, True]


def test_land_that_is_shared_has_five_people_behind_it(data):
    assert covers(ground.of_data(data, MANHATTAN).land, PIER, FERRY) == [True, False]


def test_each_dot_lies_at_its_position(data):
    found = ground.of_data(data, MANHATTAN)
    opacity = np.asarray(Image.open(io.BytesIO(found.private_dots)).convert("RGBA"))[..., 3]
    west, south, east, north = found.corners
    down, right = (np.argwhere(opacity).T + 0.5) / len(opacity)
    lat, lon = np.array([PIER, BRIDGE, FERRY]).T
    heights = mercator(north) + down * (mercator(south) - mercator(north))
    assert heights == pytest.approx(mercator(lat), abs=2e-4)
    assert west + right * (east - west) == pytest.approx(lon, abs=2e-4)


def test_views_of_one_city_share_a_ground_and_wide_views_have_none(data):
    queens = Bounds(40.70, -73.95, 40.76, -73.85)
    assert ground.of_data(data, queens) is ground.of_data(data, MANHATTAN)
    assert ground.of_data(data, Bounds(38, -78, 43, -70)) is None


def test_a_city_far_from_every_position_has_an_empty_ground(data):
    found = ground.of_data(data, Bounds(48.8, 2.3, 48.9, 2.4))
    assert found.land == found.private_land == b"[]"


def test_a_still_map_takes_only_the_places_that_it_shows_for_land(data):
    lat, lon = np.array([PIER, BRIDGE, FERRY]).T
    values = np.ones(len(data.cells))
    values[data.cells.locate(lat, lon)[-1]] = np.nan
    drawn = Map(data.cells, values, Scale("", 1, 5, count), bounds=MANHATTAN._replace(south=40.66))
    paths = re.findall(f'<path d="([^"]+)" fill="{css(LIGHT.land)}"', drawn.to_svg((900, 600)))
    outlines = [re.findall(r"(-?[\d.]+) (-?[\d.]+)", path.partition("Z")[0]) for path in paths]
    masses = [shapely.Polygon(np.array(each, float)) for each in outlines]
    at = Camera.on(drawn.framed, (900, 600)).pixels(lat, lon)
    assert [shapely.contains_xy(masses, x, y).any() for x, y in at] == [True, True, False]
    assert "private" not in drawn.deck().to_json()
