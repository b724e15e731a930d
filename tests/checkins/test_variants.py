"""The kinds of fault in cases/, under other names and spellings. All rows are made up."""

import bz2
import json
import lzma

import pandas as pd
import pytest

from mobility_core.checkins import AmbiguousError, ReadOptions, read_checkins, read_zones

SPOTS = pd.DataFrame({"lat": [52.501, 52.522, 52.543], "lon": [13.401, 13.432, 13.383]})
# Three people take turns, and each goes round the three spots.
VISITS = SPOTS.iloc[[(n // 3 + n) % 3 for n in range(36)]].reset_index(drop=True)
VISITS.insert(0, "time", pd.date_range("2022-05-16 06:07", periods=36, freq="71min"))
WHO = VISITS.index % 3
TRIPS = VISITS.add_prefix("start_").assign(
    end_time=VISITS.time + pd.Timedelta("20min"), end_lat=52.564, end_lon=13.414
)


def answers(source, **options):
    with pytest.raises(AmbiguousError) as caught:
        read_checkins(source, ReadOptions(**options))
    return [answer.options for answer in caught.value.answers]


@pytest.mark.parametrize(
    ("name", "ids"),
    [("Teilnehmer", ["T1", "T2", "T3"]), ("who", [30017, 30018, 30019]), ("name", "abc")],
)
def test_ids_that_take_turns_are_asked_about(name, ids):
    assert {"user": name} in answers(VISITS.assign(**{name: [ids[n] for n in WHO]}))


def test_many_codes_are_asked_about_even_if_their_people_never_overlap():
    year = pd.concat([VISITS, VISITS.assign(time=VISITS.time + pd.Timedelta("9D"))])
    assert {"user": "kunde"} in answers(year.assign(kunde=[500_000 + n // 3 for n in range(72)]))


def test_one_travellers_log_raises_no_question():
    log = VISITS.assign(session_id=VISITS.index // 9, mode=["walk", "bus"] * 18, satellites=WHO)
    assert read_checkins(log).n_users == 1


@pytest.mark.parametrize(
    ("form", "missing"), [("{}.0", "nan"), ("u{}", "None"), ("a{}f", "null"), ("{}", "-")]
)
def test_a_missing_id_among_codes_is_nobody(form, missing):
    checkins = read_checkins(VISITS.assign(user=[missing, *map(form.format, WHO[1:])]))
    assert (checkins.n_users, checkins.summary()["dropped"]) == (3, {"missing user": 1})


def test_a_name_that_programs_write_for_nobody_stays_among_names():
    assert read_checkins(VISITS.assign(user=["None", "Nan", "Ann"] * 12)).n_users == 3


@pytest.mark.parametrize("name", ["wgt", "gewicht", "PONDKI", "FE_VIA"])
def test_a_likely_weight_is_asked_about(name):
    assert {"weight": name} in answers(TRIPS.assign(person_id=WHO, **{name: 50.5}))


def test_a_load_is_no_weight():
    checkins = read_checkins(TRIPS.assign(truck_id=WHO, gross_weight=900, weight_kg=800))
    assert (checkins.weighted, checkins.n_users) == (False, 3)


@pytest.mark.parametrize(("home", "person"), [("SAMPN", "PERNO"), ("H_ID", "P_ID")])
def test_people_are_numbered_within_households(home, person):
    assert read_checkins(TRIPS.assign(**{home: 700 + WHO, person: 1})).n_users == 3


def test_a_measure_beside_daily_trips_is_no_count():
    days = TRIPS.drop(columns="end_time").assign(start_time=VISITS.time.dt.date)
    assert read_checkins(days.assign(age=30 + WHO, duration=600)).shape == "trips"


def test_counters_are_not_people():
    counters = SPOTS.iloc[WHO].assign(id=WHO, time=VISITS.time.to_numpy(), walkers=range(36))
    assert answers(counters) == [{"user": "id"}]


def test_x_and_y_across_a_country_are_degrees():
    spread = VISITS.assign(lat=48.5 + 2 * WHO, lon=9.5 + 2 * WHO, user=WHO)
    assert read_checkins(spread.rename(columns={"lat": "Y", "lon": "X"})).bounds.north == 52.5


def test_dates_may_be_written_in_chinese_or_japanese():
    spelled = VISITS.assign(time=[f"{t:%Y}年{t:%m}月{t:%d}日 {t:%H:%M}" for t in VISITS.time])
    assert read_checkins(spelled).fingerprint == read_checkins(VISITS).fingerprint


@pytest.mark.parametrize("name", ["precision_m", "gps_error", "location_accuracy"])
def test_an_accuracy_has_many_names(name):
    others = {"vertical_accuracy": 3, "speed_accuracy": 1}
    assert read_checkins(VISITS.assign(**others, **{name: 9})).columns["accuracy"] == name


@pytest.mark.parametrize("name", ["hdop", "gps:hdop", "Horizontal dilution of precision"])
def test_a_dilution_of_precision_is_scaled_to_metres(name):
    times = pd.date_range("2022-05-16 06:07:01", periods=60, freq="1min")
    trace = pd.DataFrame({"time": times, "lat": 52.501, "lon": 13.401, name: 1.2})
    trace.loc[25:35, ["lat", name]] = 52.507, 50  # poor fixes, which would make a false stop
    assert read_checkins(trace).n_checkins == 1
    assert read_checkins(trace.assign(accuracy=9)).columns["accuracy"] == "accuracy"


@pytest.mark.parametrize("who", [WHO, VISITS.index // 12], ids=["in turn", "one after another"])
def test_words_under_an_unknown_name_may_be_people(who):
    words = pd.Index(["ann", "bo", "cy"])[who]
    assert answers(VISITS.assign(kto=words)) == [{"user": "kto"}, {"user": ""}]
    assert read_checkins(VISITS.assign(travel_mode=words)).n_users == 1


@pytest.mark.parametrize("rows", [VISITS, TRIPS.drop(columns="end_time")], ids=["visits", "trips"])
def test_dates_alone_give_the_same_table_newest_first(rows):
    time = rows.columns[0]
    dated = rows.assign(user=WHO, **{time: VISITS.time.dt.date})
    forwards, backwards = (
        read_checkins(dated),
        read_checkins(dated[::-1], ReadOptions(newest_first=True)),
    )
    assert backwards.fingerprint == forwards.fingerprint
    assert ["newest" in " ".join(each.notes) for each in (forwards, backwards)] == [False, True]


@pytest.mark.parametrize("packer", [bz2, lzma])
def test_text_may_be_compressed_in_any_usual_way(read, packer):
    packed = packer.compress(VISITS.to_csv(index=False).encode())
    assert read(packed).fingerprint == read_checkins(VISITS).fingerprint
    with pytest.raises(ValueError, match="damaged or incomplete"):
        read(packed[:-20])


def test_a_file_a_day_is_one_traveller_and_a_folder_a_week_is_asked_about(write, tmp_path):
    for day, rows in VISITS.groupby(VISITS.time.dt.date):
        write(rows.to_csv(index=False), f"days/{day}.csv")
        write(rows.to_csv(index=False), f"week{day.day}/readme_log.csv")
    assert read_checkins(tmp_path / "days").n_users == 1
    assert {"user": ""} in answers(tmp_path, table="readme_log.csv")


def test_tables_without_headers_join_by_values_not_by_column_numbers(write):
    calls = pd.DataFrame(
        {"user": WHO, "time": VISITS.time, "mast": VISITS.lat.rank(method="dense")}
    )
    masts = SPOTS.set_axis([1, 2, 3])
    files = [
        write(calls.astype({"mast": int}).to_csv(header=False, index=False), "calls.csv"),
        write(masts.to_csv(header=False), "masts.csv"),
    ]
    assert {"place": "column 3"} in answers(files)
    joined = read_checkins(files, ReadOptions(place="column 3")).to_frame()
    assert joined.lat.tolist() == read_checkins(VISITS.assign(user=WHO)).to_frame().lat.tolist()


def test_features_without_a_geometry_are_counted(write):
    features = [
        {
            "type": "Feature",
            "properties": {"time": str(time)},
            "geometry": None if n == 4 else {"type": "Point", "coordinates": [lon, lat]},
        }
        for n, time, lat, lon in VISITS.itertuples()
    ]
    path = write(json.dumps({"type": "FeatureCollection", "features": features}))
    checkins = read_checkins(path)
    assert checkins.rows_read == 36
    assert [(each.reason, each.lines) for each in checkins.dropped] == [
        ("unreadable position", [5])
    ]
    assert len(read_zones(path).zone_ids) == 35
