"""Zones mean the same however they are given and saved. All rows are made up."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely

import mobility_core as mc
from mobility_core.checkins import AmbiguousError, read_zones
from mobility_core.cli import main
from tests.making import quick_fit, zones_file

# Six people each go round four spots on one parallel, three times.
VISITS = pd.DataFrame(
    {
        "user": np.repeat(list("abcdef"), 12),
        "time": pd.date_range("2024-05-01 08:10", periods=72, freq="127min"),
        "lat": 48.05,
        "lon": [11.02, 11.07, 11.25, 11.12] * 18,
    }
)
HALVES = {"zW": (11, 48, 11.1, 48.1), "zE": (11.1, 48, 11.3, 48.1)}
CENTRES = pd.DataFrame(
    {
        "zone": ["1", "2", "3", "4"],
        "name": ["Côte", "Harbour", "North Hill", "West End"],
        "lat": 48.05,
        "lon": [11.02, 11.07, 11.12, 11.25],
        "jobs": [2042, 845, 1_203_212, 3846],
        "area": [1.5, 2.25, 0.75, 3.0],
    }
)
FLOWS = pd.DataFrame({"origin": [1, 2, 3, 4], "destination": [2, 3, 4, 1], "count": 30})


def visits_by_zone(data):
    counted = data.query("SELECT cell, count(*) FROM visits GROUP BY cell").fetchall()
    return {data.cells.ids[cell]: n for cell, n in counted}


def every_way(rows, zones):
    joined = mc.read_checkins(rows, mc.ReadOptions(zones=zones))
    return [
        mc.Dataset(joined),
        mc.Dataset(joined, zones=zones),
        mc.Dataset(mc.read_checkins([rows, zones])),
    ]


def test_rows_with_positions_lie_in_the_same_zones_however_those_are_given(write, tmp_path):
    rows, zones = write(VISITS.to_csv(index=False)), zones_file(tmp_path / "z.geojson", **HALVES)
    ways = [mc.Dataset(mc.read_checkins(rows), zones=zones), *every_way(rows, zones)]
    ways[1].checkins.save(tmp_path / "saved.parquet")
    ways.append(mc.Dataset(mc.read_checkins(tmp_path / "saved.parquet")))
    assert [visits_by_zone(data) for data in ways] == [{"W": 36, "E": 36}] * 5
    assert len({data.fingerprint for data in ways}) == 1
    assert all(data.has_listed_zones for data in ways)
    for squares in ({"cell_km": 1}, {"by_place": False}):
        data = mc.Dataset(ways[1].checkins, **squares)
        assert (len(data.cells), data.has_listed_zones) == (4, False)


@pytest.mark.parametrize("flag", [[], ["--zones"]])
def test_the_command_line_takes_zones_as_a_second_file(flag, write, tmp_path):
    rows, zones = write(VISITS.to_csv(index=False)), zones_file(tmp_path / "z.geojson", **HALVES)
    out = tmp_path / "model.npz"
    main([*map(str, ["fit", rows, *flag, zones, "--model", "markov", "--out", out])])
    assert mc.load_model(out).domain.cells.ids.tolist() == ["W", "E"]


def test_visits_that_name_their_zones_lie_in_them_however_those_are_given(write):
    named = VISITS.merge(CENTRES[["zone", "lon"]])
    ways = every_way(
        write(named.drop(columns=["lat", "lon"]).to_csv(index=False)),
        zones := write(CENTRES.to_csv(index=False), "zones.csv"),
    )
    ways.append(mc.Dataset(mc.read_checkins(named), zones=zones))
    assert [visits_by_zone(data) for data in ways] == [dict.fromkeys("1234", 18)] * 4
    assert all(data.is_by_place and data.has_listed_zones for data in ways)


def test_an_edited_zones_file_of_the_same_name_is_used(write):
    zones = write(CENTRES.to_csv(index=False), "zones.csv")
    checkins = mc.read_checkins(FLOWS, mc.ReadOptions(zones=zones))
    before = mc.Dataset(checkins, zones=zones).fingerprint
    edited = CENTRES.assign(jobs=[1, 2, 3, 4], lon=[11.24, 11.07, 11.12, 11.25])
    write(edited[::-1].to_csv(index=False), "zones.csv")
    data = mc.Dataset(checkins, zones=zones)
    assert dict(zip(data.cells.ids, data.attributes["jobs"], strict=True)) == {
        str(n): n for n in (1, 2, 3, 4)
    }
    assert visits_by_zone(data).keys() == set("1234")  # The moved zone keeps its trips.
    assert data.fingerprint != before


def test_other_zones_that_are_numbered_alike_take_the_rows_by_position(write, tmp_path):
    zones = write(CENTRES.to_csv(index=False), "zones.csv")
    checkins = mc.read_checkins(FLOWS, mc.ReadOptions(zones=zones))
    empty = {"z1": (12, 48, 13, 49), "z2": (13, 48, 14, 49)}
    other = zones_file(tmp_path / "z", **empty, z3=HALVES["zW"], z4=HALVES["zE"])
    assert mc.Dataset(checkins, zones=other).cells.ids.tolist() == ["3", "4"]


def test_zones_with_a_key_of_two_columns_are_known_again(write):
    masts = CENTRES[["lat", "lon"]].assign(lac=[7, 7, 8, 8], cell=[1, 2, 1, 2])
    rows = VISITS.merge(masts).drop(columns=["lat", "lon"])
    ways = every_way(write(rows.to_csv(index=False)), write(masts.to_csv(index=False), "m.csv"))
    assert [data.cells.ids.tolist() for data in ways] == [["7-1", "7-2", "8-1", "8-2"]] * 3


def test_an_origin_with_an_unknown_name_is_found_by_its_values(write):
    flows = FLOWS.rename(columns={"origin": "xyz"})
    checkins = mc.read_checkins([flows, write(CENTRES.to_csv(index=False))])
    assert (checkins.columns["place"], checkins.columns["end_place"]) == ("xyz", "destination")


def test_names_that_repeat_the_ids_are_not_more_places(write):
    flows = FLOWS.assign(origin_name=FLOWS["origin"], destination_name=FLOWS["destination"])
    checkins = mc.read_checkins([flows, write(CENTRES.to_csv(index=False))])
    assert (checkins.columns["place"], checkins.columns["end_place"]) == ("origin", "destination")


def marked(mark):
    return CENTRES.assign(jobs=[f"{n:,}".replace(",", mark) for n in CENTRES["jobs"]])


@pytest.mark.parametrize(
    "content",
    [
        marked(",").to_csv(index=False),
        marked(".").to_csv(index=False, sep=";", decimal=","),
        marked("\u00a0").to_csv(index=False, sep="\t", decimal=",").encode("utf-16"),
        CENTRES.to_csv(index=False).encode("cp1252"),
        CENTRES.to_csv(),
        CENTRES.iloc[:, ::-1].to_csv(index=False),
        "Zones of the model\n\n" + CENTRES.to_csv(index=False),
    ],
    ids=["thousands", "german", "french", "cp1252", "saved index", "reversed", "title"],
)
def test_a_table_of_zones_may_be_saved_in_any_usual_way(content, write):
    path = write(content)
    for zones in (read_zones(path), mc.read_checkins([FLOWS, path]).zones):
        assert (zones.zone_ids, zones.names) == (list("1234"), CENTRES["name"].tolist())
        assert zones.attributes == CENTRES[["jobs", "area"]].to_dict("list")


def test_a_zone_with_no_readable_position_is_noted(write):
    path = write(CENTRES.assign(lat=[48.05, "about 48", 48.05, 48.05]).to_csv(index=False), "z.csv")
    notes = mc.read_checkins(VISITS, mc.ReadOptions(zones=path)).notes
    assert "Zones with no readable position were left out: 1 of z.csv, such as line 3." in notes


def test_the_saved_index_of_a_table_of_areas_is_not_its_id(write):
    areas = pd.DataFrame(
        {"name": ["W", "E"], "geometry": [shapely.box(*b) for b in HALVES.values()]}
    )
    zones = read_zones(write(areas.to_csv()))
    assert (zones.zone_ids, zones.attributes) == (["W", "E"], {})


def test_a_decimal_mark_that_is_meant_for_the_rows_leaves_the_zones_alone(write):
    path = write(marked(",")[::3].to_csv(index=False))
    zones = mc.read_checkins(VISITS, mc.ReadOptions(zones=path, decimal=",")).zones
    assert zones.attributes["jobs"] == [2042, 3846]


def test_ids_that_look_like_amounts_keep_their_spelling(write):
    tracts = ["101.10", "101.1", "9,001", "007"]
    path = write(CENTRES.rename(columns={"zone": "tract"}).assign(tract=tracts).to_csv(index=False))
    assert read_zones(path).zone_ids == tracts


def test_a_shapefile_among_the_files_is_asked_about_too(tmp_path):
    geopandas = pytest.importorskip("geopandas")
    points = shapely.points(CENTRES[["lon", "lat"]].to_numpy())
    frame = geopandas.GeoDataFrame(CENTRES[["zone", "name"]], geometry=points, crs=4326)
    frame.to_file(path := tmp_path / "z.shp", encoding="cp1252")
    path.with_suffix(".cpg").unlink()
    with pytest.raises(AmbiguousError, match="'Côte' \\(--encoding cp1252\\)"):
        mc.read_checkins([FLOWS, path])
    checkins = mc.read_checkins([FLOWS, path], mc.ReadOptions(encoding="cp1252"))
    assert checkins.zones.names[0] == "Côte"


@pytest.mark.parametrize("order", [1, -1])
def test_ground_that_zones_share_belongs_to_the_smaller(order, tmp_path):
    boxes = {"zCity": (11, 48, 11.3, 48.1), "zInner": (11.05, 48.04, 11.08, 48.06)}
    boxes["zEdge"] = (11.2, 48, 11.35, 48.1)
    zones = zones_file(tmp_path / "z", **dict([*boxes.items()][::order]))
    checkins = mc.read_checkins(VISITS, mc.ReadOptions(zones=zones))
    for data in (mc.Dataset(checkins), mc.Dataset(mc.read_checkins(VISITS), zones=zones)):
        assert visits_by_zone(data) == {"City": 36, "Inner": 18, "Edge": 18}
    assert "Zones overlap. These give the shared ground to a smaller one: City." in checkins.notes


def test_a_zone_that_smaller_ones_cover_gets_no_rows_and_neighbours_are_untouched(tmp_path):
    whole = zones_file(tmp_path / "whole", zAll=(11, 48, 11.3, 48.1), **HALVES)
    halves = zones_file(tmp_path / "halves", **HALVES)
    assert visits_by_zone(mc.Dataset(mc.read_checkins(VISITS), zones=whole)) == {"W": 36, "E": 36}
    assert "overlap" not in str(mc.read_checkins(VISITS, mc.ReadOptions(zones=halves)).notes)


def test_a_model_that_was_saved_with_overlapping_zones_still_gives_the_first(tmp_path, monkeypatch):
    path = zones_file(tmp_path / "z", zCity=(11, 48, 11.2, 48.1), **HALVES)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(type(read_zones(path)), "without_overlaps", lambda self: (self, []))
        model = quick_fit("markov", mc.Dataset(mc.read_checkins(VISITS), zones=path))
        mc.save_model(model, tmp_path / "model.npz")
    cells = mc.load_model(tmp_path / "model.npz").domain.cells
    assert cells.ids[cells.locate(np.array([48.05]), np.array([11.02]))].tolist() == ["City"]


@pytest.mark.parametrize("kind", ["geojson", "wkt"])
@pytest.mark.parametrize("east", [-179, 181])
def test_a_zone_may_cross_180_degrees(east, kind, write):
    areas = {"W": shapely.box(179, -17, 179.6, -16.5), "E": shapely.box(179.6, -17, east, -16.5)}
    features = [
        {"properties": {"zone": name}, "geometry": area.__geo_interface__}
        for name, area in areas.items()
    ]
    table = pd.DataFrame({"zone": [*areas], "geometry": [*areas.values()]}).to_csv(index=False)
    zones = write(table if kind == "wkt" else json.dumps({"features": features}))
    rows = VISITS.assign(lat=-16.75, lon=[179.5, 179.75, -180, -179.5] * 18)
    data = mc.Dataset(mc.read_checkins(rows), zones=zones)
    assert visits_by_zone(data) == {"W": 18, "E": 54}
    assert shapely.area(data.cells.shapes) == pytest.approx([0.3, 0.7])
    assert data.cells.distance_km(0)[1] < 130


@pytest.mark.parametrize("cells", [{}, {"cell_km": 1}, {"h3": 7}])
def test_the_far_points_of_a_city_file_get_no_cells(cells):
    rows = pd.concat([VISITS, VISITS[:3].assign(user="x", lat=40.7, lon=-74)])
    data = mc.Dataset(mc.read_checkins(rows), **cells)
    assert data.cells.lon.min() > 10
    assert data.removed() == {"outside the bounds or the zones": 3}
    stretched = mc.Dataset(mc.read_checkins(rows, mc.ReadOptions(keep_far=True)), **cells)
    assert stretched.cells.lon.min() < -70


@pytest.mark.parametrize("title", ["zone", "zone_id", "quartier"])
def test_a_blank_id_does_not_make_another_column_the_id(title):
    zones = CENTRES.assign(zone=["1", "2", None, "4"]).rename(columns={"zone": title})
    with pytest.raises(mc.InputError, match=f"Zone number 3 in the file has no '{title}'"):
        read_zones(zones)
    assert read_zones(zones, zone_id="name").zone_ids == CENTRES["name"].tolist()
