from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.dataset import Part
from mobility_core.dataset.slices import Slice
from tests.making import checkins, quick_fit


def pairs(data):
    moves = data.transitions()
    return list(zip(moves.origin, moves.destination, moves.count, strict=True))


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("6-10h", [0, 3]),
        ("22-7h", [0, 2]),
        ("weekends", [3]),
        ("Weekdays, 06:00-11:00", [0, 1]),
        ("2024-03-05..2024-03-09", [2, 3]),
    ],
)
def test_a_slice_keeps_transitions_by_the_local_time_of_their_start(text, kept):
    # Monday 06:00 and 10:00, Tuesday 00:00, Saturday 09:00 and Sunday 09:00, at UTC+1.
    rows = checkins(a=[(5, 0), (9, 1), (23, 2), (128, 3), (152, 4)])
    data = mc.Dataset(rows, cell_km=1, slice=text)
    assert pairs(data) == [(n, n + 1, 1) for n in kept]
    assert len(data.cells) == 5
    assert Slice.parse(str(Slice.parse(text))) == Slice.parse(text)


@pytest.mark.parametrize("text", ["mornings", "6-6h", "6-25h", "2024-02-30..2024-03-01", "1-2 3-4"])
def test_an_unclear_slice_is_refused(text):
    with pytest.raises(mc.InputError, match="does not fit in a slice"):
        Slice.parse(text)


def test_an_empty_slice_says_when_the_data_is_from():
    with pytest.raises(mc.InputError, match=r"No transitions start .* 2024-03-04"):
        mc.Dataset(checkins(a=[(0, 0), (1, 1)]), slice="weekends").transitions()


def test_a_horizon_pairs_every_check_in_with_the_nearest_one_that_much_later():
    rows = checkins(a=[(1, 0), (2, 1), (9, 2), (25, 3), (52, 4), (200, 5)], b=[(24, 5)])
    assert pairs(mc.Dataset(rows, cell_km=1, horizon="1d")) == [(0, 3, 1), (1, 3, 1), (3, 4, 1)]


@pytest.mark.parametrize("hours", [1, 24, 72])
def test_a_horizons_pairs_match_a_plain_count(town, hours):
    rows, later = town.checkins.to_frame(), pd.Timedelta(hours=hours)
    rows["cell"] = town.cells.locate(rows["lat"].to_numpy(), rows["lon"].to_numpy())
    rows = rows.assign(time=rows["time"].dt.as_unit("us")).sort_values("time", kind="stable")
    plain = pd.merge_asof(
        rows.assign(time=(rows["time"] + later).dt.as_unit("us")),
        rows,
        on="time",
        by="user",
        direction="nearest",
        tolerance=later / 4,
    )
    counts = plain.groupby(["cell_x", "cell_y"]).size()
    data = replace(town, protocol="all", horizon=f"{hours}h")
    assert pairs(data) == [(*pair, n) for pair, n in counts.items()]


def test_a_pair_that_ends_in_a_held_out_check_in_is_held_out():
    rows = checkins(a=[(24 * day, day) for day in range(10)])  # the last two are held out
    data = mc.Dataset(rows, cell_km=1, horizon="2d", protocol="future")
    assert pairs(data) == [(day, day + 2, 1) for day in range(6)]
    assert data.transitions(Part.TEST).destination.tolist() == [8, 9]


def test_spread_remembers_that_people_go_home():
    """Everybody visits the centre daily, so chained steps would mix them all up."""
    days = range(0, 24 * 30, 24)
    people = {
        f"p{n}": [stop for day in days for stop in ((day + 1, 2 * (n % 5)), (day + 12, 20))]
        for n in range(20)
    }
    model = quick_fit("affinity", mc.Dataset(checkins(**people), cell_km=1, horizon="7d"))
    assert np.exp(model.log_probabilities(model.domain.ask(2)))[0, 2] > 0.9  # chained: 0.2
    with pytest.raises(mc.InputError, match="cannot be chained"):
        mc.predict(model, checkins(a=[(0, 0)]), after="14d")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2012-10-29", "2012-10-29"),
        ("2012/10/2 to 2012/10/26 weekdays", "2012-10-02..2012-10-26 weekdays"),
        ("29 October 2012 6-10h", "2012-10-29 6-10h"),
        ("6-10h 22-26 Oct 2012", "2012-10-22..2012-10-26 6-10h"),
        ("30 October-2 November 2012", "2012-10-30..2012-11-02"),
        ("30 Dec 2012 to 2 Jan 2013", "2012-12-30..2013-01-02"),
    ],
)
def test_dates_are_read_as_people_type_them(typed, meant):
    assert str(Slice.parse(typed)) == meant
