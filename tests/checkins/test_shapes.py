import pandas as pd
import pytest

from mobility_core.checkins import ColumnError, ReadOptions, read_checkins

A, B, C = "40.711,-74.012", "40.753,-73.984", "40.787,-73.958"
ENDS = "start_lat,start_lng,end_lat,end_lng"
TRIPS = f"""bike_id,started_at,ended_at,{ENDS}
k,2019-01-14 23:50,2019-01-15 00:10,{B},{C}
k,2019-01-14 08:00,2019-01-14 08:30,{A},{B}
"""
BODY = TRIPS.split("\n", 1)[1]
SPELLINGS = {
    "capitals": f"BIKEID,STARTTIME,STOPTIME,STARTLAT,STARTLON,ENDLAT,ENDLON\n{BODY}",
    "numbered": f"taxi,time1,time2,y1,x1,y2,x2\n{BODY}",
    "pick-ups": "medallion,tpep_pickup_datetime,tpep_dropoff_datetime,Pickup Latitude,"
    f"Pickup Longitude,Drop-off Latitude,Drop-off Longitude\n{BODY}",
    "diary": f"person,date,departure_time,arrival_time,{ENDS}\n"
    f"k,2019-01-14,23:50,00:10,{B},{C}\nk,2019-01-14,08:00,08:30,{A},{B}",
    "duration": f"user,time,duration (min),{ENDS}\n"
    f"k,2019-01-14 23:50,20,{B},{C}\nk,2019-01-14 08:00,30,{A},{B}",
}


def test_a_trip_is_one_transition(read):
    checkins = read(TRIPS)
    frame = checkins.to_frame()
    assert (checkins.shape, checkins.n_users, checkins.rows_kept) == ("trips", 1, 2)
    assert frame.lat.tolist() == [40.711, 40.753, 40.753, 40.787]
    assert frame.linked.tolist() == [False, True, False, True]
    assert frame.time.diff()[frame.linked].dt.seconds.tolist() == [1800, 1200]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_trips(read, spelling):
    assert read(SPELLINGS[spelling]).fingerprint == read(TRIPS).fingerprint


def test_trips_without_a_header_are_read_once_their_columns_are_chosen(read):
    roles = ["time", "end_time", "lat", "lon", "end_lat", "end_lon"]
    chosen = {role: f"column {number}" for number, role in enumerate(roles, 2)}
    assert read(BODY, **chosen).fingerprint == read(TRIPS).fingerprint


def test_trips_can_be_read_as_their_starts_alone(read):
    assert read(TRIPS, end_lat="").to_frame().lat.tolist() == [40.711, 40.753]


def test_a_bad_end_drops_its_whole_trip(read):
    times = "k,2019-01-16 08:00,2019-01-16"
    bad = [f"{times} 08:30,{A},,", f"{times} 07:00,{A},{B}", f"{times} 08:30,{A},0,0"]
    checkins = read(TRIPS + "\n".join([*bad, f"{times} 08:01,{A},42.36,-71.06", BODY]))
    assert {entry.reason: entry.lines for entry in checkins.dropped} == {
        "unreadable position": [4],
        "trip that ends before it starts": [5],
        "position at (0, 0)": [6],
        "impossibly fast trip": [7],
        "exact duplicate": [8, 9],
    }
    assert checkins.fingerprint == read(TRIPS).fingerprint


def test_trips_without_ids_belong_to_nobody_and_may_repeat(read):
    checkins = read(TRIPS + BODY, user="")
    assert (checkins.has_people, checkins.n_users, checkins.rows_kept) == (False, 0, 4)


@pytest.mark.parametrize(("mark", "count"), [(".", "1,200"), (",", "1.200"), (",", "1 200,0")])
def test_counts_keep_their_thousands(read, mark, count):
    pair = f"{A},{B}".replace(",", ";").replace(".", mark)
    checkins = read(f"o_lat;o_lon;d_lat;d_lon;flow\n{pair};{count}\n{pair};0\n{pair};<5")
    assert (checkins.shape, checkins.has_times) == ("counts", False)
    assert checkins.to_frame().trips.tolist() == [1200]
    assert checkins.summary()["dropped"] == {"count that is not a positive number": 2}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Anzahl", f"{ENDS},Anzahl\n{A},{B},9"),
        ("total", f"time,{ENDS},total\n2019-01-14,{A},{B},9"),
    ],
)
def test_a_possible_count_is_asked_about(read, name, text):
    with pytest.raises(ColumnError, match=f"number of trips could be in '{name}'"):
        read(text)
    assert (read(text, count=name).shape, read(text, count="").shape) == ("counts", "trips")


def trace(km):
    """A fix a minute, so many km to the north."""
    times = pd.date_range("2012-04-03 12:00Z", periods=len(km), freq="min")
    return pd.DataFrame({"time": times, "lat": 40 + pd.Series(km) / 111.2, "lon": -75.0})


COMMUTE = trace([0, 0.02] * 5 + [1, 2, 2, 3] + [4, 4.02] * 5 + [5, 6, 7])


def minutes_kept(frame, **options):
    return read_checkins(frame, ReadOptions(**options)).to_frame().time.dt.minute.tolist()


def test_a_dense_trace_becomes_its_stops_and_ends():
    checkins = read_checkins(COMMUTE)
    assert checkins.shape == "trace"
    assert checkins.summary()["dropped"] == {"fix on the move or within a stop": 24}
    assert minutes_kept(COMMUTE) == [0, 14, 26]


def test_what_counts_as_a_stop_can_be_changed():
    assert minutes_kept(COMMUTE, stop_minutes=2) == [0, 11, 14, 26]
    assert minutes_kept(COMMUTE, stops=False) == list(range(27))


def test_a_stop_reached_slowly_is_one_stop():
    assert minutes_kept(trace([0, 1, 2, 2.1] + [2.19] * 9 + [2.22] * 9 + [3, 4])) == [0, 2, 23]


def test_check_ins_with_dates_only_are_not_a_dense_trace():
    assert (
        read_checkins(COMMUTE.assign(time="2012-04-03"), ReadOptions(clean=False)).n_checkins == 27
    )


@pytest.mark.parametrize(
    ("legs", "arrivals"), [("passenger", [12, 22]), ("empty", [18]), ("both", [12, 18, 22])]
)
def test_a_taxi_trace_becomes_trips_between_the_changes_of_its_flag(legs, arrivals):
    flags = [1] * 2 + [0] * 3 + [1] * 7 + [0] * 6 + [1] * 4 + [0] * 5
    frame = read_checkins(COMMUTE[2:].assign(occupied=flags[2:]), ReadOptions(legs=legs)).to_frame()
    assert frame.time.dt.minute.tolist() == [5, 12, 18, 22]
    assert frame.time.dt.minute[frame.linked].tolist() == arrivals


def test_an_unnamed_column_of_ones_and_zeros_is_not_always_a_flag(read):
    checkins = read("".join(f"a,2012-04-0{day} 10:00,{A},{day // 3 % 2}\n" for day in range(1, 9)))
    assert (checkins.shape, checkins.n_checkins) == ("check-ins", 8)
