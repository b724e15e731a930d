"""Made-up files, in cases/, of the kinds that readers get wrong. Each gives its right value."""

import json
from dataclasses import asdict
from pathlib import Path

import geopandas
import pandas as pd
import pytest

from mobility_core import Dataset
from mobility_core.checkins import AmbiguousError, CheckIns, ReadOptions, read_checkins, read_zones
from mobility_core.errors import InputError
from tests.checkins.journeys import COUNTS, TRIPS, VISITS, flows

CASES = Path(__file__).with_name("cases")


def case(names, **options):
    return read_checkins([CASES / name for name in names.split()], ReadOptions(**options))


def answers(names, **options):
    with pytest.raises(AmbiguousError) as caught:
        case(names, **options)
    return [answer.options for answer in caught.value.answers]


@pytest.mark.parametrize(
    ("names", "journeys", "people"),
    [
        ("hsl_trips.csv hsl_stations.csv", TRIPS, 0),
        ("divvy_trips.csv divvy_stations.csv", TRIPS, 3),
        ("taps.csv stops.txt", TRIPS, 3),
        ("survey_household.csv", TRIPS, 3),
        ("porto.csv", TRIPS, 3),
        ("cdr_lac.csv cells_lac.csv", VISITS, 3),
        ("yelp_reviews.csv yelp_business.csv", VISITS, 3),
        ("fsq_checkins.txt fsq_pois.txt", VISITS, 3),
        ("posts.tsv", VISITS, 3),
        ("wkt.csv", VISITS, 3),
        ("tdrive", VISITS, 3),
        ("degrees_e7.csv", {"AB": 1, "BA": 1, "AC": 1}, 1),
        ("county_flows.csv counties.geojson", COUNTS, 0),
        ("wide.csv wide_zones.csv", COUNTS, 0),
        ("mitma.csv mitma_zones.csv", {pair: n + 0.125 for pair, n in COUNTS.items()}, 0),
        ("spring_gap.csv", {"AB": 1, "BC": 1, "CD": 1, "DA": 1}, 1),
    ],
)
def test_a_file_gives_its_journeys(names, journeys, people):
    checkins = case(names)
    assert (flows(checkins), checkins.n_users, checkins.dropped) == (journeys, people, [])
    assert case(names, **checkins.columns).fingerprint == checkins.fingerprint  # as a form resends


@pytest.mark.parametrize(
    ("names", "rows", "people"),
    [
        ("folder", 6, 3),
        ("three_people.tar.gz", 90, 3),
        ("partitioned", 60, 3),
        ("narrow_space.csv", 20, 3),
        ("compact_iso.csv", 20, 3),
        ("date_only_return.csv", 9, 1),
        ("train_330kmh.csv", 13, 1),
        ("flight_60s.csv", 13, 1),
    ],
)
def test_every_row_is_kept(names, rows, people):
    checkins = case(names)
    assert (checkins.rows_read, checkins.rows_kept) == (rows, rows)
    assert checkins.n_users == people


@pytest.mark.parametrize(
    ("names", "choices", "journeys"),
    [
        ("geods.csv", [{"count": "visitor_flows"}], COUNTS),
        ("cuebiq.csv", [{"user": "cuebiq_id"}], VISITS),
        (
            "lodes_od.csv lodes_xwalk.csv",
            [{"place": "h_geocode", "end_place": "w_geocode"}, {"count": "S000"}],
            COUNTS,
        ),
    ],
)
def test_the_right_reading_is_among_the_answers(names, choices, journeys):
    options = {}
    for choice in choices:
        assert choice in answers(names, **options)
        options |= choice
    assert flows(case(names, **options)) == journeys


def test_headers_match_however_they_are_spaced():
    assert case("two_headers", clean=False).n_checkins == 2 * 60
    assert case("two_headers").summary()["dropped"] == {"exact duplicate": 30}  # b repeats a


def test_people_numbered_within_any_group_are_asked_about(write):
    trips = pd.read_csv(CASES / "survey_household.csv").rename(columns={"HOUSEID": "family"})
    trips["arrival_time"] = "2023-06-15 08:01:00"
    visits = pd.read_csv(CASES / "cuebiq.csv").rename(columns={"cuebiq_id": "family"})
    visits = visits.assign(PERSONID=1, timestamp=1686726060 + visits.index // 3 * 3600)
    for frame in (trips, visits):
        assert {"user": "family + PERSONID"} in answers(str(write(frame.to_csv(index=False), "f")))
        assert read_checkins(frame, ReadOptions(user="family + PERSONID")).n_users == 3


def test_a_user_under_any_name_is_asked_about(write):
    text = (CASES / "cuebiq.csv").read_text().replace("cuebiq_id", "who")
    assert answers(str(write(text, "f"))) == [{"user": "who"}, {"user": ""}]


def test_a_persons_daily_totals_are_counts():
    table = pd.read_csv(CASES / "geods.csv").rename(columns={"visitor_flows": "trips"})
    assert flows(read_checkins(table.assign(user="a"))) == COUNTS


def test_a_matrix_of_numbered_zones_drawn_as_text(write):
    ring = "{0} {1},{0}.1 {1},{0} {1}.1,{0} {1}"
    areas = [
        f'"POLYGON (({ring.format(2, lat)}))",0{n}' for n, lat in enumerate([46, 47, 48, 45], 1)
    ]
    matrix = (CASES / "wide.csv").read_text().translate(str.maketrans("ABCD", "1234"))
    files = [
        write(matrix, "m.csv"),
        write("\n".join(["the_geom,code,kind", *(a + ",x" for a in areas)]), "z.csv"),
    ]
    assert flows(read_checkins(files)) == COUNTS


def test_a_key_of_several_columns_can_be_named_on_both_sides():
    masts = pd.read_csv(CASES / "cells_lac.csv").set_axis(["area", "ci", "lat", "lon"], axis=1)
    options = ReadOptions(place="lac + cell_id", zone_id="area + ci")
    assert flows(read_checkins([CASES / "cdr_lac.csv", masts], options)) == VISITS


def test_a_question_names_the_options_that_settle_it():
    with pytest.raises(AmbiguousError, match=r"\(--count visitor_flows\).*\(--count ''\)"):
        case("geods.csv")


def test_x_and_y_need_not_be_degrees():
    assert answers("local_metres.csv") == [{"crs": "EPSG:4326"}]
    assert case("local_metres.csv", crs="EPSG:4326").bounds.west == 12.5
    assert case("local_metres.csv", crs="EPSG:3857").bounds.extent_km < 0.1


def test_totals_per_place_are_refused():
    with pytest.raises(InputError, match="totals per place"):
        case("patterns.csv", time="date_range_start")


def test_an_abbreviated_time_zone_is_refused():
    with pytest.raises(InputError, match="ambiguous"):
        case("narrow_space.csv", timezone="BST")


def test_a_saved_index_is_not_the_id():
    first = case("index_flows_b.csv index_zones.csv").to_frame().iloc[0]
    assert first[["origin_lon", "destination_lon", "trips"]].tolist() == [-74, -73.95, 500]


def test_ids_that_fit_two_columns_are_asked_about(write):
    zones = write("code,key,lat,lon\n1,2,41.0,-74.0\n2,1,41.1,-74.0", "zones.csv")
    files = " ".join(map(str, [write("origin,dest,count\n1,2,5", "flows.csv"), zones]))
    assert answers(files) == [{"zone_id": "code"}, {"zone_id": "key"}]
    assert case(files, zone_id="key").to_frame().origin_lat.tolist() == [41.1]


def test_an_id_that_several_places_share_is_refused():
    with pytest.raises(InputError, match="several places"):
        case("cdr_lac.csv cells_lac.csv", place="cell_id", zone_id="cell_id")


def test_an_id_that_lost_its_zero_gets_it_back():
    frame = case("some_unpadded_flows.csv some_unpadded_zones.csv").to_frame()
    assert (frame.trips.sum(), frame.origin[0]) == (1045, "09003")


def test_stations_keep_one_id_and_their_names(read):
    table = pd.read_csv(CASES / "two_headers" / "a.csv")[:2]
    table = table.assign(**{"end station id": [72.0, None], "end station name": ["W 52", None]})
    frame = read(table.to_csv(index=False)).to_frame()
    assert frame.place.fillna("").tolist() == ["72", "72", "72", ""]
    assert frame.place_name[1] == "W 52"


def test_missing_ids_among_numbers_are_nobody():
    checkins = case("na_ids.csv")
    assert (checkins.n_users, checkins.summary()["dropped"]) == (5, {"missing user": 30})


def test_a_stray_quote_in_a_csv_is_refused_with_its_line(read):
    with pytest.raises(InputError, match="Line 5 "):
        read((CASES / "posts.tsv").read_text().replace(",", "").replace("\t", ","))


def test_one_bad_byte_garbles_no_name():
    users = case("utf8_a.csv utf8_b_one_bad_byte.csv").to_frame().user
    assert set(users) == {"José", "Zoë", "René"}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "Château-d'Eau Père-Lachaise"),
        ("cp1252", "Alcalá Cataluña Avión"),
        ("cp1250", "Wrocław Poznań Białystok"),
        ("cp1251", "Казань Самара Пермь"),
        ("gb18030", "广州 深圳 人民广场"),
        ("cp932", "大阪 なんば 京都駅"),
        ("cp949", "부산 인천 홍대입구"),
    ],
)
def test_a_code_page_is_recognised_from_a_few_names_among_numbers(read, encoding, names):
    rows = [f"{name},2012-04-{day},40.7,-74.0" for name in names.split() for day in range(13, 30)]
    text = "\n".join(["user,time,lat,lon", *rows]).encode(encoding)
    assert set(read(text).to_frame().user) == set(names.split())


def test_an_encoding_can_be_chosen(read):
    text = "user,time,lat,lon\nΨήφ,2012-04-03,40.7,-74.0".encode("cp1253")
    assert read(text, encoding="cp1253").to_frame().user[0] == "Ψήφ"


def test_sparks_times_are_utc():
    assert case("spark.parquet").start == pd.Timestamp("2019-06-13 09:00Z")


def test_files_that_are_passed_over_are_named():
    assert any("not read as tables: 4.txt" in note for note in case("tdrive").notes)


def test_each_folder_is_a_person():
    checkins = case("geolife")
    assert set(checkins.to_frame().user) == {"000", "001"}
    assert checkins.start == pd.Timestamp("2009-03-14 01:00Z")


def test_poor_fixes_make_no_stops():
    assert case("pings_accuracy.csv").n_checkins == 1


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_trips_across_the_clock_change_keep_their_lengths(zone):
    times = case("autumn_trip.csv", timezone=zone).to_frame().time
    assert (times.diff()[1::2].dt.seconds / 60).tolist() == [18, 18, 15]
    assert times[2] == pd.Timestamp("2021-11-07 05:52Z")


def test_a_log_through_the_repeated_hour_keeps_its_order(read):
    clocks = ["00:50", "01:10", "01:50", "01:20", "01:40", "02:10"]
    rows = "".join(f"2021-11-07 {clock},40.7{n},-74.0\n" for n, clock in enumerate(clocks))
    assert read("time,lat,lon\n" + rows).to_frame().lat.is_monotonic_increasing


def test_a_far_count_is_kept():
    assert case("counts_far.csv").total == 6000


def test_a_far_journey_is_kept_and_stretches_nothing():
    checkins = case("far_journey.csv")
    at_home = read_checkins(pd.read_csv(CASES / "far_journey.csv").query("lon > 0"))
    assert (checkins.dropped, checkins.bounds) == ([], at_home.bounds)
    assert Dataset(checkins).tiling == Dataset(at_home).tiling
    assert case("far_journey.csv", keep_far=True).bounds.west < -73


def test_the_zones_are_saved_with_the_table(tmp_path):
    options = ReadOptions(zones=CASES / "counties.geojson")
    checkins = read_checkins(CASES / "county_flows.csv", options)
    checkins.save(tmp_path / "saved")
    saved = CheckIns.load(tmp_path / "saved")
    assert saved.zones == read_zones(options.zones, "GEOID")
    assert (saved.zones_file, saved.zones.names[0]) == ("counties.geojson", "County A")
    assert saved.to_frame().loc[0, ["origin", "destination"]].tolist() == ["09003", "09013"]
    assert ReadOptions(**json.loads(json.dumps(asdict(options)))) == options


def test_zones_may_be_a_frame_and_few_used_ones_stand_alone():
    shops = pd.read_csv(CASES / "yelp_business.csv").assign(categories="Food")
    unused = pd.concat([shops.assign(business_id=shops.business_id + end) for end in "xy"])
    checkins = read_checkins([CASES / "yelp_reviews.csv", pd.concat([shops, unused])])
    assert (checkins.zones.zone_ids, checkins.zones_file) == (["bA", "bB", "bC"], "a table")
    assert checkins.zones.attributes == {"stars": [4.5] * 3, "category": ["Food"] * 3}
    assert set(checkins.to_frame().category) == {"Food"}
    assert read_zones(shops).names == ["Shop A", "Shop B", "Shop C", "Shop D"]


@pytest.mark.parametrize(("ids", "joined"), [([10, 11, 10, 12], True), ([13, 12, 13, 11], False)])
def test_rows_with_positions_join_only_the_zones_in_which_they_lie(ids, joined):
    rows = pd.read_csv(CASES / "cuebiq.csv").assign(stop_id=ids * 3)
    checkins = read_checkins(rows, ReadOptions(user="cuebiq_id", zones=CASES / "stops.txt"))
    assert (checkins.joined_zones is not None) == joined


@pytest.mark.parametrize("crs", [4326, 2263])
def test_points_of_a_gis_are_check_ins(tmp_path, crs):
    rows = pd.read_csv(CASES / "wkt.csv")
    frame = geopandas.GeoDataFrame(rows, geometry=geopandas.GeoSeries.from_wkt(rows.pop("geom")))
    frame = frame.set_crs(4326).to_crs(crs)
    frame.to_parquet(tmp_path / "points")
    plain = frame.drop(columns="geometry").assign(x=frame.geometry.x, y=frame.geometry.y)
    for source in (frame, tmp_path / "points", plain):
        checkins = read_checkins(
            source, ReadOptions(crs=f"EPSG:{crs}" if source is plain else None)
        )
        assert flows(checkins) == VISITS
        assert checkins.bounds.south == pytest.approx(40.7411)


def test_a_column_can_mark_the_held_out_rows():
    rows = pd.read_csv(CASES / "wkt.csv").assign(part=["test", "train", "1", None] * 3)
    checkins = read_checkins(rows, ReadOptions(split="part"))
    assert checkins.to_frame().held_out.tolist() == [True, False, True, False] * 3
    assert checkins.columns["split"] == "part"
    assert "held_out" not in read_checkins(rows, ReadOptions(split="2023-06-14")).to_frame()
