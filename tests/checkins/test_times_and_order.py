"""Times and positions that GIS programs and browsers write, and the order of rows within a day."""

import geopandas as gpd
import pandas as pd
import pytest

from mobility_core.checkins import AmbiguousError, ReadOptions, read_checkins

DAY = {"home": (38.70, -9.22), "work": (38.74, -9.17), "gym": (38.78, -9.12)}
LOG = pd.DataFrame(
    [
        (user, pd.Timestamp(2024, 3, day), *spot, category)
        for day in range(11, 16)
        for user in "abc"
        for category, spot in DAY.items()
    ],
    columns=["user", "time", "lat", "lon", "category"],
)
TIMED = LOG.assign(time=LOG["time"] + pd.to_timedelta(487 + LOG.index % 3 * 251, "min"))


@pytest.mark.parametrize("unit", ["day", "hour"])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_the_order_within_the_days_of_a_newest_first_file_is_asked_for(is_reversed, unit):
    log = LOG
    if unit == "hour":
        log = LOG.assign(time=LOG["time"] + pd.Timedelta("9h"))
    rows = log[::-1] if is_reversed else log.sort_values("time", ascending=False, kind="stable")
    with pytest.raises(AmbiguousError, match=f"within one {unit}") as asked:
        read_checkins(rows)
    assert [each.options for each in asked.value.answers] == [
        {"newest_first": False},
        {"newest_first": True},
    ]
    checkins = read_checkins(rows, ReadOptions(newest_first=is_reversed))
    assert checkins.to_frame()["category"].tolist() == [*DAY] * 15


def test_nothing_is_asked_if_no_rows_share_a_time():
    for rows in (TIMED, LOG[::4]):
        assert read_checkins(rows[::-1]).fingerprint == read_checkins(rows).fingerprint


@pytest.mark.parametrize("name", ["Eastern Daylight Time", "EDT", "hora de verano oriental"])
def test_javascript_dates_are_read_with_their_offset(name, read):
    spelled = TIMED["time"].dt.strftime(f"%a %b %d %Y %H:%M:%S GMT-0400 ({name})")
    rows = read(TIMED.assign(time=spelled).to_csv(index=False)).to_frame()
    assert (len(rows), set(rows["utc_offset_min"])) == (45, {-240})
    assert rows["time"][0] == pd.Timestamp("2024-03-11 12:07Z")


@pytest.mark.parametrize("kind", ["gpkg", "WKB", "geoarrow"])
@pytest.mark.parametrize(
    ("zone", "utc"), [(None, "2024-03-10 23:07Z"), ("UTC", "2024-03-11 08:07Z")]
)
def test_the_times_of_points_are_local_unless_they_state_a_zone(zone, utc, kind, tmp_path):
    tokyo = gpd.points_from_xy(TIMED["lon"] + 148.9, TIMED["lat"] - 3, crs=4326)
    rows = TIMED[["user"]].assign(time=TIMED["time"].dt.tz_localize(zone))
    points, path = gpd.GeoDataFrame(rows, geometry=tokyo), tmp_path / f"points.{kind}"
    points.to_file(path) if kind == "gpkg" else points.to_parquet(path, geometry_encoding=kind)
    checkins = read_checkins(path)
    assert (checkins.start, checkins.n_users, checkins.n_places) == (pd.Timestamp(utc), 3, 0)


def test_whole_numbers_called_x_and_y_are_asked_about():
    grid = TIMED[["user", "time"]].assign(x=78 + TIMED.index % 3, y=[21, 22, 22] * 15)
    with pytest.raises(AmbiguousError, match="need not be degrees") as asked:
        read_checkins(grid)
    [degrees] = asked.value.answers
    assert read_checkins(grid, ReadOptions(**degrees.options)).bounds == (21, 78, 22, 80)
    assert read_checkins(grid.assign(x=grid["x"] + 0.25)).bounds.west == 78.25
