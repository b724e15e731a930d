import gzip
import io
import zipfile

import pandas as pd
import pytest

from mobility_core.checkins import ColumnError, ReadOptions, read_checkins
from mobility_core.checkins.sources import limits
from mobility_core.errors import InputError

HEADER = "user,time,lat,lon\n"
APRIL = "007,2012-04-13 18:00:00,40.711,-74.012\n7,2012-04-14 08:10:00,40.753,-73.984\n"
MAY = "007,2012-05-03 09:00:00,40.735,-73.996\nNA,2012-05-04 12:30:00,40.787,-73.958\n"
CLEAN = HEADER + APRIL + MAY
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"user": str}, na_filter=False, parse_dates=["time"])


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def workbook(**sheets):
    saved = io.BytesIO()
    with pd.ExcelWriter(saved) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, startrow=2, index=False)
    return saved.getvalue()


def gpx(body):
    return f'<?xml version="1.0"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>'


FORMATS = {
    "Parquet": FRAME.to_parquet(),
    "Excel with a sheet of notes": workbook(notes=pd.DataFrame(["Made up"]), data=FRAME),
    "Excel with a sheet per month": workbook(april=FRAME[:2], may=FRAME[2:]),
    "zip with clutter": zipped({"a/x.csv": CLEAN, "__MACOSX/a/._x.csv": "?", "README.txt": "Hi"}),
    "zip of two dialects": zipped(
        {
            "april.csv.gz": gzip.compress((HEADER + APRIL).encode()),
            "may.tsv": FRAME[2:]
            .iloc[:, ::-1]
            .rename(columns=str.upper)
            .to_csv(sep="\t", index=False),
        }
    ),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_clean_table(read, kind):
    assert read(FORMATS[kind]).fingerprint == read(CLEAN).fingerprint


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, lambda frame: workbook(a=frame)])
def test_numeric_ids_gain_no_decimals(read, save):
    checkins = read(save(FRAME.assign(user=[7, 7, None, 8])))
    assert checkins.to_frame().user.tolist() == ["7", "7", "8"]


def test_ids_that_a_spreadsheet_rounded_are_pointed_out(read):
    checkins = read(workbook(a=FRAME.assign(user=123456789012345678)))
    assert any("rounded by a spreadsheet" in note for note in checkins.notes)


def test_the_ledger_names_the_file_of_each_line(write):
    paths = [write(HEADER + APRIL + "x,1\n", "d/a.csv"), write(f"{HEADER}y\n{MAY}", "d/b.csv")]
    for source in (paths, paths[0].parent):
        checkins = read_checkins(source)
        assert (checkins.rows_read, checkins.rows_kept) == (6, 4)
        assert [each.examples for each in checkins.dropped] == ["4 of a.csv, 2 of b.csv"]


def test_whether_each_file_is_a_person_is_asked(read):
    point = '<trk><trkseg><trkpt lat="45.8" lon="14.3"><time>2010-08-05T14:00:00Z</time></trkpt>'
    files = zipped(dict.fromkeys(["ann.gpx", "bo.gpx"], gpx(point + "</trkseg></trk>")))
    with pytest.raises(ColumnError, match="file name"):
        read(files)
    assert read(files, user="file name").to_frame().user.tolist() == ["ann.gpx", "bo.gpx"]


def test_cities_that_reuse_ids_are_not_merged(read):
    def city(place):
        return HEADER + "".join(f"{n},2012-0{m}-01,{place}\n" for n in range(12) for m in (4, 9))

    both = zipped({"set/nyc.txt": city("40.71,-74.01"), "set/tky.txt": city("35.68,139.76")})
    with pytest.raises(InputError, match="same ids"):
        read(both)
    assert read(both, table="TKY.txt").bounds.west == 139.76


def test_a_zones_file_places_a_table_of_ids(write):
    zones = write("row,LocationID,lat,lon\n1,145,40.745,-73.949\n2,1,40.69,-74.17\n", "zones.csv")
    flows = write("origin,dest,count\n145,1,30\n1,145,12\n1,264,5\n", "flows.csv")
    checkins = read_checkins([zones, flows])
    assert checkins.to_frame().origin_lat.tolist() == [40.745, 40.69]
    assert checkins.summary()["dropped_examples"] == {
        "place that the zones do not list": "4 of flows.csv"
    }


def test_the_first_rows_are_shown_even_if_the_read_fails(write):
    previews = []
    with pytest.raises(ColumnError):
        read_checkins(write("user,time,place\na,2012-04-03,Bar\n"), on_preview=previews.append)
    assert previews[-1].columns == {"user": ["a"], "time": ["2012-04-03"], "place": ["Bar"]}


REFUSALS = {
    "incomplete zip": FORMATS["Excel with a sheet per month"][:-40],
    "cut short": FORMATS["Parquet"][:-30],
    "as a workbook": b"\xd0\xcf\x11\xe0" + bytes(600),
    "No table was found": zipped({"photo.jpg": "?"}),
    "other columns": zipped({"a.csv": CLEAN, "b.csv": CLEAN.replace("user", "uid")}),
    "damaged GPX": gpx("<trk>"),
    "not a route": gpx('<rte><rtept lat="45.8" lon="14.3"/></rte>'),
    "holds its ids": zipped({"a.csv": "id,lat,lon\n1,40.7,-74.0", "b.csv": "from,to\n8,9"}),
    "1,004 columns": HEADER.strip() + ",x" * 1000,
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(read, cause):
    with pytest.raises(InputError, match=cause):
        read(REFUSALS[cause])


@pytest.mark.parametrize(
    ("limit", "content", "cause"),
    [
        ("MOST_BYTES", CLEAN, "more than the limit"),
        ("ALWAYS_UNPACKED", gzip.compress(b"0" * 10**6), "unpacks to over"),
        ("ALWAYS_UNPACKED", zipped({"a.csv": "0" * 10**6}), "unpacks to over"),
        ("MOST_SHEET_CELLS", workbook(a=FRAME), "28 cells, up to D7"),
    ],
    ids=["size", "gzip", "zip", "cells"],
)
def test_what_exceeds_a_limit_is_refused(read, monkeypatch, limit, content, cause):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(InputError, match=cause):
        read(content)


def test_an_unknown_table_is_refused_with_the_known_ones(write):
    with pytest.raises(InputError, match=r"m\.xlsx/april, m\.xlsx/may"):
        read_checkins(
            write(FORMATS["Excel with a sheet per month"], "m.xlsx"), ReadOptions(table="x")
        )
