import json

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


def test_an_unknown_setting_lists_the_known_ones(town):
    with pytest.raises(mc.InputError, match=r"no setting 'types'.*n_types"):
        mc.fit("cluster", town, types=3)
