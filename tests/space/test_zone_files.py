"""Zones as people have them."""

import json
import sqlite3
import struct
import zipfile
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely

import mobility_core as mc
from mobility_core.analysis.search import search
from mobility_core.checkins import AmbiguousError, read_zones
from mobility_core.space.cells import Cells
from mobility_core.space.grids import OUTSIDE
from mobility_core.space.rings import Rings
from tests.making import quick_fit

BOXES = [shapely.box(-74 + n / 50, 40.7, -74 + (n + 1) / 50, 40.72) for n in range(4)]
INSIDE = np.full(4, 40.71), -73.99 + np.arange(4) / 50


def tracts(**columns):
    own = {"GEOID": ["09001", "09002", "09003", "09004"], "NAME": ["Côte", "B", "C", "D"]}
    return gpd.GeoDataFrame(columns or own | {"jobs": [5, 0, 7, 9]}, geometry=BOXES, crs=4326)


def saved(frame, kind, folder):
    if kind == "frame":
        return frame
    path = folder / f"z [1].{kind.removesuffix('.zip')}"
    if kind in ("parquet", "geoarrow"):
        frame.to_parquet(path, geometry_encoding="WKB" if kind == "parquet" else kind)
    else:
        frame.to_file(path)
    if not kind.endswith(".zip"):
        return path
    with zipfile.ZipFile(folder / "upload", "w") as archive:
        for part in folder.glob("z *"):
            archive.write(part, f"inner/{part.name}")
    return folder / "upload"


@pytest.mark.parametrize("crs", [4326, 2263])
@pytest.mark.parametrize(
    "kind", ["shp", "shp.zip", "gpkg", "parquet", "geoarrow", "geojson", "frame"]
)
def test_every_format_in_any_projection_gives_the_same_zones(kind, crs, tmp_path):
    zones = read_zones(saved(tracts().to_crs(crs), kind, tmp_path))
    assert zones.zone_ids == ["09001", "09002", "09003", "09004"]
    assert zones.names == ["Côte", "B", "C", "D"]
    assert zones.attributes == {"jobs": [5, 0, 7, 9]}
    assert zones.locate(*INSIDE).tolist() == [0, 1, 2, 3]


def test_an_unstated_projection_is_asked_for(tmp_path):
    path = saved(tracts().to_crs(2263), "shp", tmp_path)
    path.with_suffix(".prj").unlink()
    with pytest.raises(mc.InputError, match="--crs"):
        read_zones(path)
    with pytest.raises(mc.InputError, match="not a known projection"):
        read_zones(path, crs="feet")
    assert read_zones(path, crs="EPSG:2263").locate(*INSIDE).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("system", [0, -1])
def test_a_geopackage_with_an_undefined_system_takes_the_given_projection(system, tmp_path):
    path = saved(tracts().to_crs(2263), "gpkg", tmp_path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE gpkg_geometry_columns SET srs_id = ?", [system])
    with pytest.raises(mc.InputError, match="--crs"):
        read_zones(path)
    assert read_zones(path, crs="EPSG:2263").locate(*INSIDE).tolist() == [0, 1, 2, 3]


def test_a_geopackage_may_hold_multisurfaces(tmp_path):
    wkb = np.array([struct.pack("<BII", 1, 12, 1) + box.wkb for box in BOXES], object)
    names = np.array(list("abcd"), object)
    path = tmp_path / "z.gpkg"
    pyogrio.raw.write(path, wkb, [names], ["name"], geometry_type="Unknown", crs="EPSG:4326")
    assert pyogrio.read_arrow(path)[1]["geom"][0].as_py()[1] == 12
    assert read_zones(path).locate(*INSIDE).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("key", "ids"), [("taz", [101, 205, 206, 900]), ("fid", [1, 2, 3, 4])])
def test_a_geopackage_may_keep_its_key_as_the_feature_id(key, ids, tmp_path):
    tracts(**{key: ids, "jobs": [5, 5, 7, 9]}).to_file(tmp_path / "z.gpkg", FID=key)
    flows = pd.DataFrame({"origin": ids, "destination": ids[::-1], "count": 30})
    zones = mc.read_checkins(flows, mc.ReadOptions(zones=tmp_path / "z.gpkg")).zones
    assert zones.zone_ids == read_zones(tmp_path / "z.gpkg").zone_ids == [*map(str, ids)]


@pytest.mark.parametrize("column", ["NAME", None])
@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "Côte"), ("cp932", "東京都")])
def test_the_encoding_of_a_shapefile_that_states_none_is_asked_for(
    encoding, name, column, tmp_path
):
    path = tmp_path / "z.shp"
    tracts(**{column or name: [name, "B", "C", "D"]}).to_file(path, encoding=encoding)
    assert read_zones(path, encoding="utf-8").names[0] == name
    path.with_suffix(".cpg").unlink()
    with pytest.raises(AmbiguousError) as asked:
        read_zones(path)
    assert f"'{name}' (--encoding {encoding})" in str(asked.value)
    assert read_zones(path, encoding=encoding).names[0] == name
    with pytest.raises(mc.InputError):
        read_zones(path, encoding="klingon")


def test_a_file_with_no_features_is_refused(tmp_path):
    (tmp_path / "z.geojson").write_text('{"type": "FeatureCollection", "features": []}')
    with pytest.raises(mc.InputError, match="no polygons or points"):
        read_zones(tmp_path / "z.geojson")


def test_a_file_that_points_at_another_is_not_followed(tmp_path):
    other = saved(tracts(), "gpkg", tmp_path)
    link = f"<OGRVRTDataSource><OGRVRTLayer name='z [1]'><SrcDataSource>{other}</SrcDataSource>"
    (tmp_path / "z.shp").write_text(link + "</OGRVRTLayer></OGRVRTDataSource>")
    with pytest.raises(mc.InputError):
        read_zones(tmp_path / "z.shp")


def test_names_come_from_the_column_that_tells_zones_apart_unless_one_is_chosen():
    frame = tracts(row_id=[1, 2, 3, 4], boro_name=["Bronx"] * 4, hood=["A", "B", None, "D"])
    assert read_zones(frame).names == ["A", "B", "3", "D"]
    zones = read_zones(frame, zone_name="boro_name")
    assert Cells(zones, np.arange(4)).to_frame()["place"][1] == "Bronx (2)"


def stations():
    points = shapely.points([(-74, 40.71), (-74, 40.71), (-73.99, 40.72), (-73.98, 40.75)])
    names, kinds = ["Pier 1", "Joe's", "Grove St PATH", None], ["Ferry", "Bar", "Rail", "Park"]
    columns = {"id": list("abcd"), "name": names, "category": kinds}
    return gpd.GeoDataFrame(columns, geometry=points, crs=4326)


def test_points_take_the_positions_near_them_and_are_found_by_name_or_category():
    cells = Cells(read_zones(stations()), np.arange(4))
    assert cells.locate(np.array([40.721, 42]), np.array([-73.99, -74])).tolist() == [2, OUTSIDE]
    assert [search(cells, text).cell for text in ("grove", "bar", "park")] == [2, 1, 3]
    assert cells.to_frame()["place"][3].startswith("Park near ")


def test_places_at_one_address_are_not_taken_for_each_other():
    rings = Rings.over(Cells(read_zones(stations()), np.arange(4))).around(np.arange(2))
    assert rings[:, :2].tolist() == [[0, 1], [1, 0]]


def test_a_model_on_points_keeps_their_attributes(town, tmp_path):
    venues = town.checkins.to_frame().drop_duplicates(["lat", "lon"])[:40]
    features = [
        {"properties": {"id": n, "seats": n}, "geometry": {"type": "Point", "coordinates": at}}
        for n, at in enumerate(venues[["lon", "lat"]].to_numpy().tolist())
    ]
    (tmp_path / "z").write_text(json.dumps({"features": features}))
    mc.save_model(
        quick_fit("gravity", mc.Dataset(town.checkins, zones=tmp_path / "z")), tmp_path / "m"
    )
    assert mc.load_model(tmp_path / "m").domain.cells.attributes["seats"].tolist() == [*range(40)]
