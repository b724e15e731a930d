import json
from dataclasses import dataclass

import numpy as np
import pytest

import mobility_core as mc
from tests.making import quick_fit


@pytest.fixture
def saved(town, tmp_path):
    mc.save_model(quick_fit("markov", town), tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b"a,b"])
def test_a_damaged_or_foreign_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(mc.InputError, match="not a saved model, or is damaged"):
        mc.load_model(saved)


def test_pickled_content_is_never_loaded(saved):
    np.savez(saved, **np.load(saved), extra_=np.array([{}], object))
    with pytest.raises(mc.InputError, match="not a saved model"):
        mc.load_model(saved)


def test_a_file_from_a_later_release_says_so(saved):
    np.savez(saved, header=json.dumps({"format": 99}))
    with pytest.raises(mc.InputError, match="newer release"):
        mc.load_model(saved)


@dataclass(eq=False)
class Crowded(mc.Model):
    def _fit(self, data, progress):
        self.crowd_ = np.full(len(data.cells), -np.log(len(data.cells)))

    def _scorer(self, queries):
        return lambda run: np.tile(self.crowd_, (len(queries.rows[run]), 1))


def test_an_own_model_is_not_mistaken_for_an_old_simulator(town, tmp_path):
    mc.save_model(model := Crowded().fit(town), tmp_path / "model.npz")
    assert (mc.load_model(tmp_path / "model.npz").crowd_ == model.crowd_).all()


def test_an_unknown_setting_lists_the_known_ones(town):
    with pytest.raises(mc.InputError, match=r"no setting 'types'.*n_types"):
        mc.fit("cluster", town, types=3)
