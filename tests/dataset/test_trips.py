from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.dataset import Part


@pytest.fixture(scope="module")
def flows():
    rows = [(48.8, 2.3, 48.9, 2.3, 9000), (48.9, 2.3, 48.8, 2.3, 999.5), (48.9, 2.3, 49, 2.3, 0.5)]
    frame = pd.DataFrame(rows, columns=["o_lat", "o_lon", "d_lat", "d_lon", "trips"])
    return mc.Dataset(mc.read_checkins(frame), cell_km=1, time_bins=5)


def test_counts_weigh_the_transitions_in_one_time_bin(flows):
    assert flows.transitions().count.tolist() == pytest.approx([9000, 999.5, 0.5])
    assert flows.domain.intervals.labels == ["any gap"]
    assert analysis.observed_from(flows, 1)["transitions"].tolist() == [1000, 0, 1]


def test_counts_hold_out_whole_origins_and_each_pair_is_one_target(flows):
    data = replace(flows, protocol="future")
    learned, tested = data.transitions(), data.transitions(Part.TEST)
    assert {*learned.origin}.isdisjoint(tested.origin)
    assert learned.count.sum() + tested.count.sum() == pytest.approx(10_000)
    assert data.weights[data.targets(Part.TEST)].tolist() == tested.count.tolist()


def test_a_fifth_of_the_counted_trips_validate_where_no_zone_is_held_out(flows):
    train, validation = (flows.transitions(part) for part in (Part.TRAIN, Part.VALIDATION))
    assert validation.count[:2] == pytest.approx([1800, 200], abs=120)
    pairs = [np.bincount(each.destination, each.count, 3) for each in (train, validation)]
    assert sum(pairs) == pytest.approx([999.5, 9000, 0.5])
    assert not flows.transitions(by_person=True).person.any()


def test_only_models_that_need_no_history_are_available(flows):
    assert mc.compare(["markov"], flows).index.tolist() == ["markov"]
    with pytest.raises(mc.InputError, match=r"cluster is unavailable.*only counts"):
        mc.fit("cluster", flows)
    with pytest.raises(mc.InputError, match="each person's history"):
        replace(flows, protocol="mssrm-paper")


def test_a_protocol_that_leaves_nothing_says_which_step_did_it(town):
    with pytest.raises(mc.InputError, match="under 50 check-ins: 1,200"):
        replace(town, protocol="mssrm-paper").summary()
