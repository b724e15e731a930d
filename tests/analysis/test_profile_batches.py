import pandas as pd

from mobility_core.analysis import profile
from tests.making import checkins


def test_a_step_between_two_batches_is_counted(monkeypatch):
    table = checkins(a=[(0, 0), (2, 4), (5, 4), (35, 0), (36, 9)], b=[(0, 9), (700, 1)])
    whole = profile.profile(table)
    monkeypatch.setattr(profile, "BATCH_ROWS", 2)
    batched = profile.profile(table)
    for name in ("gap_hours", "jump_km"):
        pd.testing.assert_frame_equal(getattr(batched, name).bins, getattr(whole, name).bins)
    assert batched.gap_hours.bins["count"].sum() == 5
