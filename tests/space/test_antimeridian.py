"""Areas that cross the 180th meridian, or enclose a pole."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely

from mobility_core.cli import main
from mobility_core.space.antimeridian import cut_at_antimeridian
from mobility_core.space.hexagons import Hexagons


@pytest.mark.parametrize("resolution", [0, 1, 2])
def test_cut_hexagons_are_valid_and_cover_the_map_once(resolution):
    lat, lon = (axis.ravel() for axis in np.mgrid[-90:90.1:0.5, -180:180:1.0])
    hexagons = Hexagons(resolution)
    shapes = cut_at_antimeridian(hexagons.shapes(np.unique(hexagons.locate(lat, lon))))
    assert shapely.is_valid(shapes).all()
    assert shapely.total_bounds(shapes).tolist() == [-180, -90, 180, 90]
    assert shapely.area(shapes).sum() == pytest.approx(360 * 180)


def test_the_hexagons_around_a_pole_are_exported_as_valid_geojson(tmp_path):
    rows = {
        "user": np.repeat(range(8), 12),
        "time": pd.date_range("2024-03-04", periods=96, tz="UTC"),
        "lat": [89.99, 88.5, 87.0] * 32,
        "lon": 10,
    }
    data, model, out = (str(tmp_path / name) for name in ("pole.csv", "m.npz", "cells.geojson"))
    pd.DataFrame(rows).to_csv(data, index=False)
    main(["fit", data, "--h3", "2", "--model", "markov", "--out", model])
    main(["export", model, "--format", "cells", "--out", out])
    features = json.loads((tmp_path / "cells.geojson").read_text())["features"]
    shapes = [shapely.geometry.shape(each["geometry"]) for each in features if each["geometry"]]
    assert shapely.is_valid(shapes).all()
    assert shapely.total_bounds(shapes)[[0, 2, 3]].tolist() == [-180, 180, 90]
    assert shapely.intersects_xy(shapely.union_all(shapes), 10, [89.99, 88.5, 87]).all()


def test_holes_are_kept_and_wide_areas_are_left_as_they_are():
    ring = shapely.Polygon(
        shapely.box(178, 0, -178, 4).exterior, [shapely.box(-179.5, 1, -178.5, 2).exterior]
    )
    wide = [shapely.box(-180, -90, 180, -60), shapely.box(-120, 0, 120, 1)]
    cut = cut_at_antimeridian(np.array([ring, *wide]))
    assert shapely.area(cut) == pytest.approx([15, 360 * 30, 240])
