import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.analysis.profile import profile
from tests.making import checkins


def test_the_profile_of_two_people_is_as_worked_out():
    found = profile(checkins(a=[(0, 0), (2, 4), (5, 4), (35, 0)], b=[(0, 9)]))
    assert found.medians() == {
        "checkins_per_person": 2.5,
        "gap_hours": 3,
        "jump_km": 4,
        "gyration_km": 1,
    }
    [(low, high, people)] = found.gyration_km.bins.to_numpy()
    assert (low < 2 < high, people, found.jump_km.zeros) == (True, 1, 1)
    week = found.hour_of_week  # the place is an hour ahead of UTC
    assert week[week > 0].to_dict() == {1: 2, 3: 1, 6: 1, 36: 1}


def test_counts_weigh_the_jumps_and_the_date_line_does_not_stretch_them():
    rows = [(-16.8, 179.95, -16.8, -179.95, 9), (-16.8, 179.95, -18.1, 178.4, 1)]
    flows = pd.DataFrame(rows, columns=["o_lat", "o_lon", "d_lat", "d_lon", "count"])
    found = profile(mc.read_checkins(flows))
    assert found.medians() == {"jump_km": pytest.approx(10.6)}
    assert found.hour_of_week is None
