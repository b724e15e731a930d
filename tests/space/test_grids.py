import numpy as np
import pytest
import shapely

from mobility_core import InputError
from mobility_core.space.cells import Cells
from mobility_core.space.grids import OUTSIDE, BoxGrid, EqualAreaGrid
from mobility_core.space.rings import Rings
from mobility_core.space.sphere import EARTH_RADIUS_KM, Bounds, distance_km


@pytest.fixture(scope="module")
def globe():
    lat, lon = np.random.default_rng(0).uniform([-90, -180], [90, 180], (50_000, 2)).T
    grid = EqualAreaGrid(400)
    return Cells(grid, np.unique(grid.locate(lat, lon))), lat, lon


def test_world_cells_have_about_equal_areas(globe):
    west, south, east, north = np.radians(shapely.bounds(globe[0].shapes)).T
    area = EARTH_RADIUS_KM**2 * (east - west) * (np.sin(north) - np.sin(south))
    assert area == pytest.approx(400**2, rel=0.06)


def test_every_point_lies_inside_its_cell(globe):
    cells, lat, lon = globe
    assert shapely.intersects_xy(cells.shapes[cells.locate(lat, lon)], lon, lat).all()


def test_the_poles_and_the_date_line_have_cells(globe):
    found = globe[0].locate(np.array([90.0, -90, 0, 0]), np.array([0.0, 0, 180, -180]))
    assert OUTSIDE not in found
    assert found[2] == found[3]


def test_a_box_holds_its_edges_and_nothing_beyond():
    lat, lon = np.array([[30, 120], [32, 122], [31.5, 120.5], [29.99, 121], [31, 122.01]]).T
    assert BoxGrid(2, 2, 30, 120, 32, 122).locate(lat, lon).tolist() == [0, 3, 2, OUTSIDE, OUTSIDE]


def test_a_box_may_cross_the_date_line():
    lat, lon = np.array([-18.0, -16]), np.array([178.0, -179])
    bounds = Bounds.around(lat, lon)
    assert bounds == (-18, 178, -16, -179)
    cells = Cells(BoxGrid(1, 3, *bounds), np.arange(3))
    assert cells.lon.tolist() == [178.5, 179.5, -179.5]
    assert cells.distance_km(1)[2] == pytest.approx(106.3, abs=0.1)


def test_a_point_in_no_cell_snaps_to_the_nearest():
    cells = Cells(BoxGrid(1, 10, 0, 0, 1, 10), np.array([1, 8]))
    assert cells.snap(np.array([0.5, 0.5, 40]), np.array([1.5, 6.5, -3])).tolist() == [0, 1, 0]


def test_only_staying_put_is_in_ring_zero(globe):
    ring = Rings.over(globe[0]).around(np.array([5, 900]))
    assert np.argwhere(ring == 0).tolist() == [[0, 5], [1, 900]]


def test_paris_is_344_km_from_london():
    assert distance_km(48.8566, 2.3522, 51.5074, -0.1278) == pytest.approx(343.6, abs=0.2)


@pytest.mark.parametrize("cell_km", [0, -1, float("nan"), 1e9])
def test_an_impossible_cell_size_is_refused(cell_km):
    with pytest.raises(InputError, match="Choose a size"):
        EqualAreaGrid(cell_km)
