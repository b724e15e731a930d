from dataclasses import replace

import pandas as pd
import pytest

import mobility_core as mc
from mobility_core import analysis
from mobility_core.dataset import Part, dataset


@pytest.fixture(scope="module")
def flows():
    rows = [(48.8, 2.3, 48.9, 2.3, 9000), (48.9, 2.3, 48.8, 2.3, 999.5), (48.9, 2.3, 49, 2.3, 0.5)]
    frame = pd.DataFrame(rows, columns=["o_lat", "o_lon", "d_lat", "d_lon", "trips"])
    return mc.Dataset(mc.read_checkins(frame), cell_km=1, time_bins=5)


def test_counts_weigh_the_transitions_in_one_time_bin(flows):
    assert flows.transitions().count.tolist() == pytest.approx([9000, 999.5, 0.5])
    assert flows.domain.intervals.labels == ["any gap"]
    assert analysis.observed_from(flows, 1)["transitions"].tolist() == [1000, 0, 1]


def test_a_fifth_of_every_pairs_trips_is_held_out(flows):
    data = replace(flows, protocol="future")
    learned, tested = data.transitions().count, data.transitions(Part.TEST).count
    assert tested[:2] == pytest.approx([1800, 200], rel=0.2)
    assert learned.sum() + tested.sum() == pytest.approx(10_000)
    assert len(data.targets(Part.TEST)) == data.summary()["test_targets"] == round(tested.sum())


def test_too_many_held_out_trips_are_scored_in_proportion(flows, monkeypatch):
    monkeypatch.setattr(dataset, "MOST_COUNTED_TARGETS", 100)
    data = replace(flows, protocol="people")
    assert (data.sequences.cell[data.targets(Part.TEST)] == 1).sum() == pytest.approx(90, abs=2)


def test_only_models_that_need_no_history_are_available(flows):
    assert mc.compare(["markov"], flows)["recall@1"].item() > 0.99
    with pytest.raises(mc.InputError, match=r"cluster is unavailable.*only counts"):
        mc.fit("cluster", flows)
    with pytest.raises(mc.InputError, match="each person's history"):
        replace(flows, protocol="mssrm-paper")


def test_a_protocol_that_leaves_nothing_says_which_step_did_it(town):
    with pytest.raises(mc.InputError, match="under 50 check-ins: 1,200"):
        replace(town, protocol="mssrm-paper").summary()
