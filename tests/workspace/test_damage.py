"""A stored table that is not as it was written is never taken for whole."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import mobility_core as mc
from mobility_core.models.files import DamagedModelError
from mobility_core.workspace import Fit, Upload, stored_items
from tests.making import checkins, hourly

FORMAT_1 = Path(__file__).parents[1] / "released" / "format_1" / "checkins.parquet"


def flip(path, at, bit=4):
    content = bytearray(path.read_bytes())
    content[at] ^= 1 << bit
    path.write_bytes(content)


def spread_over(path, n):
    return np.linspace(0, path.stat().st_size - 1, n).astype(int)


def test_a_changed_byte_anywhere_is_refused_or_changes_nothing(tmp_path):
    whole, path, harmless = checkins(a=hourly(0, 1, 2)), tmp_path / "table", 0
    whole.save(path)
    for at in range(0, path.stat().st_size, 7):
        flip(path, at)
        try:
            opened = mc.CheckIns.load(path)
        except mc.InputError:
            pass
        else:  # only the name of the checksum or of the writer, so the rows were checked instead
            harmless += 1
            assert opened.summary() == whole.summary()
            assert opened.to_frame().equals(whole.to_frame())
        flip(path, at)
    assert harmless <= 5


@pytest.mark.parametrize("read", [mc.CheckIns.load, mc.read_checkins])
def test_a_users_damaged_table_is_refused_with_the_cause(read, town, tmp_path):
    for source in (town.checkins.path, FORMAT_1):
        shutil.copyfile(source, path := tmp_path / "saved.parquet")
        latitudes = pq.read_metadata(path).row_group(0).column(2)
        flip(path, latitudes.data_page_offset + latitudes.total_compressed_size // 20)
        with pytest.raises(mc.InputError, match=r"saved\.parquet was damaged"):
            read(path)


def test_a_table_that_another_program_only_compressed_still_opens(town, tmp_path):
    pq.write_table(pq.read_table(town.checkins.path), tmp_path / "small", compression="zstd")
    assert mc.CheckIns.load(tmp_path / "small").fingerprint == town.checkins.fingerprint


def test_a_damaged_cached_table_is_rebuilt_and_keeps_its_models(home, town_file):
    upload = Upload.store(home, "town.csv", town_file.read_bytes())
    table = upload.read(upload.options)
    mc.fit("markov", mc.Dataset(table, cell_km=1))
    rows = table.to_frame()
    for at in spread_over(table.path, 6):
        flip(table.path, at)
        pd.testing.assert_frame_equal(upload.read(upload.options).to_frame(), rows)
    flip(table.path, 100)
    assert [each.n_models for each in stored_items(home)] == [1]


def test_damaged_cached_results_are_scored_again(town):
    fit = Fit("markov", town)
    results = fit.results()
    for at in spread_over(fit.results_path, 15):
        flip(fit.results_path, at)
        pd.testing.assert_frame_equal(fit.results(), results)
    written = fit.results_path.stat().st_mtime_ns
    pd.testing.assert_frame_equal(fit.results(), results)
    assert fit.results_path.stat().st_mtime_ns == written


def opens(path):
    try:
        mc.load_model(path)
    except DamagedModelError:
        return False
    return True


def test_a_model_with_a_changed_byte_anywhere_is_refused(town, tmp_path):
    mc.save_model(mc.fit("radiation", town), path := tmp_path / "model.npz")
    size = path.stat().st_size
    for at in [*range(0, size, 7), *range(size - 60, size)]:
        flip(path, at)
        assert not opens(path), at
        flip(path, at)
    assert opens(path)


@pytest.mark.parametrize("bit", range(8))
def test_a_released_model_with_a_flipped_bit_is_refused_or_unchanged(bit, tmp_path):
    """It has no checksum of its own, so its directory is the weak spot."""
    shutil.copyfile(FORMAT_1.with_name("radiation.npz"), path := tmp_path / "model.npz")
    arrays, content = dict(np.load(path)), path.read_bytes()
    last_entries = range(len(content) - 200, len(content))
    for at in [*range(bit, len(content), 53), *last_entries]:
        flip(path, at, bit)
        if opens(path):
            np.testing.assert_equal(dict(np.load(path)), arrays)
        flip(path, at, bit)


def test_a_cached_model_with_a_damaged_directory_is_fitted_again(town):
    fit = Fit("markov", town)
    predicted = mc.predict(fit.model(), town.checkins)
    compression_method = fit.model_path.read_bytes().rindex(b"PK\x01\x02") + 10
    flip(fit.model_path, compression_method)
    assert not opens(fit.model_path)
    assert mc.predict(fit.model(), town.checkins).equals(predicted)
    assert opens(fit.model_path)
