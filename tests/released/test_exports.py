"""Models that earlier releases saved still export their flows, and can be saved again."""

from pathlib import Path

import pytest

import mobility_core as mc

SAVED = sorted(Path(__file__).parent.glob("*/*.npz"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_keeps_its_flows(path, tmp_path):
    model = mc.load_model(path)
    mc.save_model(model, tmp_path / "again.npz")
    again = mc.load_model(tmp_path / "again.npz")
    assert again.learned().keys() == model.learned().keys()
    if mc.models.entry_of(model).answers_for_places:
        counted = model.domain.cell_counts.departures[:, -1]
        assert mc.flows_of(model, everything=True).departures == pytest.approx(counted, abs=1e-6)
        shared = mc.flows_of(model).trips.toarray()
        assert shared.sum() == pytest.approx(counted.sum())
        assert mc.flows_of(again).trips.toarray() == pytest.approx(shared)
