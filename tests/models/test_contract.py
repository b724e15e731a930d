"""What every model in the registry must do."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import mobility_core as mc
from mobility_core import Queries, Sequences
from mobility_core.dataset import Part
from mobility_core.evaluation import held_out_queries
from mobility_core.models import base, entry_of
from tests.making import checkins, hourly, quick_fit


@pytest.fixture(scope="module", params=list(mc.MODELS))
def model(request, town):
    return quick_fit(request.param, town)


@pytest.fixture(scope="module", params=[np.nan, 5400], ids=["unknown", "known"])
def queries(request, town):
    return Queries.after(town.sequences, held_out_queries(town).rows, request.param)


@pytest.fixture(scope="module")
def rebuilt(town):
    return replace(town)


@pytest.fixture(scope="module")
def scrambled(town):
    """With nonsense in its held-out rows."""
    data, test = replace(town), f"part = {Part.TEST}"
    data.query(f"UPDATE visits SET cell = 0, origin = 1, gap_s = 9, time_s = 0 WHERE {test}")
    return data


@pytest.fixture(scope="module")
def odd():
    people = {
        "two rows": {"a": hourly(0, 3)},
        "one cell": {"a": hourly(0, 0, 0), "b": hourly(0, 0)},
        "nobody moves": {"a": hourly(0, 0, 0), "b": hourly(4, 4), "c": hourly(9)},
        "one instant": {"a": [(0, 0), (0, 1), (0, 2)]},
    }
    return {case: mc.Dataset(checkins(**each), cell_km=1) for case, each in people.items()}


def chances(model, queries):
    return np.exp(model.log_probabilities(queries))


def assert_same(first, second):
    assert_allclose(first, second, rtol=1e-3, atol=1e-7)


def test_rows_sum_to_one(model, queries, town):
    rows = chances(model, queries)
    assert rows.shape == (len(queries), len(town.cells))
    assert_allclose(rows.sum(axis=1), 1, rtol=1e-4)


@pytest.mark.parametrize("kept", [1, 6, 21])
def test_changing_the_future_changes_no_prediction(model, town, kept):
    real = town.sequences
    position = np.arange(len(real)) - real.first
    later = position >= kept
    other = replace(
        real,
        cell=np.where(later, (real.cell + 7) % len(town.cells), real.cell),
        time_s=real.time_s + 40_000 * later,
        linked=real.linked & (position != kept),
    )
    rows = np.arange(len(real))
    assert_same(*(chances(model, Queries.after(each, rows))[~later] for each in (real, other)))


def test_a_query_gets_the_same_answer_alone_and_in_any_batch(model, queries, monkeypatch):
    together = chances(model, queries)
    for index in (0, 37, len(queries) - 1):
        row, sequences = queries.rows[index], queries.sequences
        history = sequences[sequences.first[row] : row + 1]
        alone = Queries.after(history, len(history) - 1, queries.elapsed_s[index])
        assert_same(chances(model, alone)[0], together[index])
    monkeypatch.setattr(base, "BLOCK_ENTRIES", 1000)
    assert_same(chances(model, queries), together)


def test_a_seed_repeats(model, town, rebuilt):
    again, queries = quick_fit(entry_of(model).name, rebuilt), held_out_queries(town)
    assert_same(chances(again, queries), chances(model, queries))


def test_held_out_rows_teach_nothing(model, town, scrambled):
    again, queries = quick_fit(entry_of(model).name, scrambled), held_out_queries(town)
    assert_same(chances(again, queries), chances(model, queries))


def test_save_and_load_agree(model, queries, tmp_path):
    mc.save_model(model, tmp_path / "model")
    loaded = mc.load_model(tmp_path / "model")
    assert_same(chances(loaded, queries), chances(model, queries))
    assert loaded.n_parameters == model.n_parameters


def test_a_saved_model_keeps_its_cells_and_their_names(town, tmp_path):
    mc.save_model(quick_fit("stay", town), tmp_path / "model")
    assert mc.load_model(tmp_path / "model").domain.cells.to_frame().equals(town.cells.to_frame())


def test_a_stranger_and_a_one_point_history_work(model, town):
    end_s = town.domain.end_s
    stranger = Sequences.of_one([3, 5, 3], end_s + np.array([0, 3600, 9e7]), user="nobody")
    bare = Queries.from_cells(np.arange(len(town.cells)), end_s)
    for queries in (Queries.after(stranger, [0, 2]), bare):
        assert_allclose(chances(model, queries).sum(axis=1), 1, rtol=1e-4)


def test_the_registry_says_truly_what_a_model_uses(model, town):
    entry, rows = entry_of(model), held_out_queries(town).rows
    soon, late = (chances(model, Queries.after(town.sequences, rows, s)) for s in (600, 50_000))
    assert (not np.allclose(soon, late, atol=1e-6)) == entry.uses_elapsed
    bare = Queries.from_cells(town.sequences.cell[rows], town.domain.end_s, 600)
    assert (not np.allclose(soon, chances(model, bare), atol=1e-6)) == entry.uses_history


@pytest.mark.parametrize("name", list(mc.MODELS))
def test_odd_data_still_gives_a_distribution(name, odd):
    for case, data in odd.items():
        everyone = Queries.after(data.sequences, np.arange(len(data.sequences)))
        totals = chances(quick_fit(name, data), everyone).sum(axis=1)
        assert_allclose(totals, 1, rtol=1e-4, err_msg=case)


def test_listing_the_models_imports_neither_torch_nor_streamlit():
    code = "import sys, mobility_core.cli; print(sorted({'torch', 'streamlit'} & {*sys.modules}))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
