import gzip
import re
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from mobility_core.checkins import ColumnError, DateOrderError, read_checkins
from mobility_core.errors import InputError

CLEAN = """user,time,lat,lon,category
007,2012-04-13 18:00:00,40.711,-74.012,Café
007,2012-04-14 08:10:00,40.753,-73.984,Bar
7,2012-04-03 09:00:00,40.735,-73.996,Park
NA,2012-05-03 12:30:00,40.787,-73.958,Crêperie
"""
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "clean.csv"
    path.write_text(CLEAN, encoding="utf-8")
    return read_checkins(path)


def respell(spell, text=CLEAN):
    return re.sub(r"2012[-\d :]+", lambda m: str(spell(datetime.fromisoformat(m[0]))), text)


def utc(local):
    return (local + timedelta(hours=4)).replace(tzinfo=UTC)


DIALECTS = {
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs without a header": BODY.replace(",", "\t"),
    "spaces": respell(datetime.isoformat).replace(",", " "),
    "padded fields": CLEAN.replace(",", " , "),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "padded title": "Trips,,,,\nExported,2024-01-31,10:00:00,,\n\n" + CLEAN + ",,,,\n\n",
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "other names": "Driver ID,tracked_at,Y,X,venueCategory\n" + BODY,
    "names with SQL": 'user,"t\'; --",a"b,c),category\n' + BODY,
    "separate date": "user,date,time,lat,lon,category\n" + BODY.replace(" ", ","),
    "day first": respell(lambda t: f"{t:%d.%m.%Y %H:%M}"),
    "month first": respell(lambda t: f"{t:%m/%d/%y %I:%M %p}"),
    "ISO with PM": respell(lambda t: f"{t:%Y-%m-%d %I:%M:%S %p}"),
    "month names": respell(lambda t: f'"{t:%B %d, %Y %H:%M}"'),
    "compact": respell(lambda t: f"{t:%Y%m%d%H%M%S}"),
    "Twitter": respell(lambda t: f"{utc(t):%a %b %d %H:%M:%S %z %Y}"),
    "offsets": respell(lambda t: f"{t.isoformat()}-04:00"),
    "epoch": respell(lambda t: int(utc(t).timestamp())),
    "milliseconds": respell(lambda t: int(utc(t).timestamp() * 1000)),
    "spreadsheet days": respell(lambda t: (t - datetime(1899, 12, 30)) / timedelta(days=1)),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_clean_table(read, clean, dialect):
    checkins = read(DIALECTS[dialect])
    pd.testing.assert_frame_equal(checkins.to_frame(), clean.to_frame())
    assert (checkins.fingerprint, checkins.dropped) == (clean.fingerprint, [])


def test_ids_stay_as_typed_and_zoneless_times_are_local(clean):
    frame = clean.to_frame()
    assert frame.user.tolist() == ["007", "007", "7", "NA"]
    assert frame.linked.tolist() == [False, True, False, False]
    assert frame.time[0] == pd.Timestamp("2012-04-13 22:00Z")
    assert set(frame.utc_offset_min) == {-240}


@pytest.mark.parametrize("name", ["Taë Rögî-Tiçmîgä", "Dusi 👨‍💻 ✅"])
def test_unusual_utf8_is_still_utf8(read, name):
    assert read(CLEAN.replace("Café", name)).to_frame().category[0] == name


def test_a_frame_gives_the_same_table_as_its_file(clean):
    frame = clean.to_frame().set_index("time")
    assert read_checkins(frame).fingerprint == clean.fingerprint


def test_a_missing_id_does_not_turn_the_others_into_floats():
    frame = pd.DataFrame({"uid": [7, None], "time": "2012-04-03", "lat": 40.7, "lng": -74.0})
    assert read_checkins(frame).to_frame().user.tolist() == ["7"]


def test_the_ledger_gives_the_line_of_each_bad_row(read):
    bad = [
        "",
        "a,2012-04-13 18:00:00",
        "a,2012-04-13 18:00:00,40.7,-74.0,Bar,extra",
        "a,soon,40.7,-74.0,Bar",
        "",
        "a,2012-04-13 18:00:00,NaN,-74.0,Bar",
        "a,2012-04-13 18:00:00,140.7,-74.0,Bar",
        ",2012-04-13 18:00:00,40.7,-74.0,Bar",
    ]
    checkins = read(CLEAN + "\n".join(bad))
    assert (checkins.rows_read, checkins.n_checkins) == (10, 4)
    assert {entry.reason: entry.lines for entry in checkins.dropped} == {
        "malformed row": [7, 8],
        "unreadable time": [9],
        "unreadable position": [11],
        "position out of range": [12],
        "missing user": [13],
    }


def test_an_unsettled_date_order_is_asked(read):
    text = "time,lat,lon\n03/04/2012 10:00,40.7,-74.0\n"
    with pytest.raises(DateOrderError, match="03/04/2012"):
        read(text)
    assert read(text, day_first=True).start.month == 4
    assert read(text, day_first=False).start.month == 3


def test_a_short_year_that_could_come_first_is_asked_about(read, clean):
    text = respell(lambda t: f"{t:%y/%m/%d %H:%M}")
    with pytest.raises(DateOrderError, match="start or end with the year"):
        read(text)
    assert read(text, year_first=True).fingerprint == clean.fingerprint


@pytest.mark.parametrize("order", ["%y-%m-%d", "%d/%m/%y"])
def test_a_fortnight_of_dates_settles_where_the_year_is(read, order):
    days = pd.date_range("2019-04-10", periods=14).strftime(order)
    checkins = read("time,lat,lon\n" + "".join(f"{day} 10:00,40.7,-74.0\n" for day in days))
    assert f"{checkins.start:%F} {checkins.end:%F}" == "2019-04-10 2019-04-23"


def test_mixed_offsets_give_gaps_from_utc_and_hours_from_the_clock(read):
    times = ["2012-10-28T02:30:00+02:00", "2012-10-28T02:30:00+01:00"]
    frame = read("time,lat,lon\n" + "".join(f"{time},48.86,2.35\n" for time in times)).to_frame()
    assert frame.time.diff()[1] == pd.Timedelta(hours=1)
    assert frame.utc_offset_min.tolist() == [120, 60]


def test_a_date_order_that_the_dates_contradict_is_refused(read):
    with pytest.raises(DateOrderError, match="Choose day-first"):
        read(DIALECTS["day first"], day_first=False)


def test_a_clock_change_keeps_gaps_true(read):
    frame = read(
        "time,lat,lon\n2012-03-11 01:30,40.7,-74.0\n2012-03-11 03:30,40.7,-74.0\n"
    ).to_frame()
    assert frame.time.diff()[1] == pd.Timedelta(hours=1)
    assert frame.utc_offset_min.tolist() == [-300, -240]


@pytest.mark.parametrize(
    ("name", "zone", "hour"), [("utc_time", None, 12), ("time", "asia/tokyo", 3)]
)
def test_the_zone_comes_from_the_option_or_the_name(read, name, zone, hour):
    assert read(f"{name},lat,lon\n2012-04-03 12:00,40.7,-74.0", timezone=zone).start.hour == hour


@pytest.mark.parametrize("offset", [-300, -5, -18000, 300])
def test_an_offset_column_beats_the_place_in_any_unit(read, offset):
    checkins = read(f"time,lat,lon,tz_offset\n2012-07-03T12:00:00Z,40.7,-74.0,{offset}")
    assert checkins.to_frame().utc_offset_min.tolist() == [-300]


def test_without_a_header_the_land_tells_latitude_from_longitude(read):
    checkins = read("1,2012-04-03 12:00,2.3522,48.8566\n")
    assert (checkins.columns["lat"], checkins.columns["lon"]) == ("column 4", "column 3")


def test_row_numbers_are_not_people(read):
    checkins = read("id,t,y,x\n1,2012-04-03 12:00,40.7,-74.0\n2,2012-04-03 13:00,40.7,-74.0")
    assert checkins.n_users == 1
    assert any("one traveller" in note for note in checkins.notes)


def test_a_possible_user_column_is_asked_about(read):
    text = CLEAN.replace("user", "who")
    with pytest.raises(ColumnError) as caught:
        read(text)
    assert caught.value.found == ["who", "time", "lat", "lon", "category"]
    assert (read(text, user="who").n_users, read(text, user="").n_users) == (3, 1)


REFUSALS = {
    "is empty": "\n",
    "no rows": HEADER,
    "as CSV": bytes(range(256)) * 9,
    "incomplete gzip": gzip.compress(CLEAN.encode())[:-20],
    "XML": '<?xml version="1.0"?>\n<kml/>',
    "Line 3 opens a quotation": CLEAN.replace("Bar", '"Bar'),
    "No row is usable": "user,time,lat,lon\na,soon,40.7,-74.0",
    "No row has the 4 fields": "user,time,lat,lon\n" + "a,2012-04-03,48,21,16,37\n" * 2,
    "cannot be joined": "date,time,lat,lon\n2012-04-03,1800,40.7,-74.0",
    "unreadable time": "time,lat,lon\n2012041318,40.7,-74.0",
    "metres": "user,time,x,y\na,2012-04-03,583960.1,4507523.2",
    "swapped": "user,time,lon,lat,category\n" + BODY,
    "zone ids": "pickup_time,zone,fare,tip\n2012-04-03 10:00,145,3.5,0.5",
    "two ends": "a,2012-04-03 10:00,40.711,-74.012,40.811,-74.112",
    "latitude could be": "a,2012-04-03 10:00,45.464,9.190",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(read, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSALS[cause])


@pytest.mark.parametrize("options", [{"lat": "nope"}, {"timezone": "nope"}, {"legs": "nope"}])
def test_a_wrong_option_is_quoted(read, options):
    with pytest.raises(InputError, match="'nope'"):
        read(CLEAN, **options)


def test_a_missing_file_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot open"):
        read_checkins(tmp_path / "missing.csv")
    with pytest.raises(InputError, match="No table was found"):
        read_checkins(tmp_path)
