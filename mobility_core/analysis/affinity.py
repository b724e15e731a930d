"""The ties between places that the data support.

A fitted affinity is a guess for every pair, even on noise. A tie is claimed only where more moves
were seen, or fewer, than the model's distance and desirability explain.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array, vstack

from mobility_core.analysis.area_names import name_areas
from mobility_core.analysis.areas import best_first, neighbourhoods
from mobility_core.analysis.contributions import Contributions
from mobility_core.analysis.discoveries import discoveries
from mobility_core.analysis.expected import ExpectedMoves
from mobility_core.analysis.factors import affinities, latent
from mobility_core.analysis.observed import moves_by_person
from mobility_core.analysis.regionalisation.regions import Regions
from mobility_core.analysis.search import Place, cell_of
from mobility_core.analysis.tie_tests import figures, shared_figures, tested
from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset
from mobility_core.dataset.declarations import declare, derived
from mobility_core.errors import InputError
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.memo import memoized
from mobility_core.models import Model

FALSE_PAIRS = 0.05  # the false discovery rate among all pairs of cells, at most
FALSE_TIES = 0.05  # the chance that one place gets any other false tie, at most
NEIGHBOURHOODS = (4, 16, 64)  # cells
_PAIR = ["origin", "destination"]


def affinity_pairs(model: Model, data: Dataset, min_people: int = MIN_PEOPLE) -> pd.DataFrame:
    """Pairs of cells with more moves, or fewer, than distance and desirability explain.

    A row per such tie, strongest first. On noise, the table is empty. `model` is a latent model.

    origin, destination  the cells, each with its `_place` and `_country`
    transitions, people  as seen; at least `min_people` were seen or expected
    expected             the transitions that distance and desirability alone would give
    affinity             the log of seen over expected, or of half a move if none was seen
    ratio, low, high     seen over expected, and a 90% range for that pair alone
    fitted               the model's own, as in `affinities`, which is smoothed over many pairs

    For the order, nobody counts for more moves than a pair's third most frequent traveller.
    """
    tests = memoized(_supported_pairs, model, data, min_people)
    cells, own = data.cells.to_frame(), latent(model)
    pairs = tests[_PAIR].join(figures(tests))
    for end in _PAIR:
        pairs = pairs.join(cells[["place", "country"]].add_prefix(f"{end}_"), on=end)
    fitted = pairs.groupby("origin")["destination"].transform(
        lambda ends: own.terms(own.domain.ask(ends.name))["affinity"][0, ends]
    )
    pairs = pairs.assign(fitted=fitted.astype(float))
    return declare(pairs, lambda _: _shared_ties(pairs, tests))


def extremes(pairs: pd.DataFrame, top: int = 10) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From a table of ties or of `affinity_pairs`: its `top` strongest ties, and most avoided."""
    strong = derived(lambda rows: rows[rows["affinity"] > 0][:top], pairs)
    return strong, derived(lambda rows: rows[~(rows["affinity"] > 0)][::-1][:top], pairs)


def ties(
    model: Model, data: Dataset, cell: Place, way: str = "from", regions: Regions | None = None
) -> pd.DataFrame:
    """The ties `from` one cell or `to` it, with other cells, neighbourhoods and any `regions`.

    A row per tie, strongest first. On noise, the table is empty. The columns are those of
    `tie_guesses`, and:

    place   the name of the other end, and its `kind`: "place", "neighbourhood" or "region"
    cells   its cells, from the one that counts most. Only a region overlaps the other rows.
    """
    if regions is not None:
        model.domain.check_places(regions.data.cells)
    cell = cell_of(model.domain.cells, cell)
    n_cells, expected = len(data.cells), _expected(model, data, cell, way)
    layers = [neighbourhoods(data.cells, n) for n in (1, *NEIGHBOURHOODS) if n <= n_cells / 6 + 1]
    n_local = sum(layer.shape[0] for layer in layers)
    if regions is not None and len(regions) > 1:
        layers.append(eye_array(len(regions), format="csr")[regions.of_cell].T.tocsr())
    areas = vstack(layers, "csr")
    table = _tested(model, data, cell, way, areas)  # which starts with the single cells

    # The risk is shared equally among the layers, and within each by the moves expected.
    due = [layer @ expected for layer in layers]
    risk = np.concatenate([each / max(each.sum(), 1e-9) for each in due]) / len(layers)
    passed = np.array(table["p_value"] < FALSE_TIES * risk)
    this, other = _PAIR if way == "from" else _PAIR[::-1]
    pairs = memoized(_supported_pairs, model, data, MIN_PEOPLE)
    passed[pairs[other][pairs[this] == cell]] = True

    local, taken = np.flatnonzero(passed[:n_local]), np.zeros(n_cells, bool)
    rows = []
    for row, cells in best_first(areas[local], table["evidence"].to_numpy()[local], taken):
        taken[cells] = True
        rows.append(local[row])
    found = table.iloc[[*rows, *(n_local + np.flatnonzero(passed[n_local:]))]]
    found = found.sort_values("strength", ascending=False, kind="stable")

    surplus = (table["transitions"] - table["expected"]).to_numpy()[:n_cells]
    members = [np.setdiff1d(areas[[row]].indices, cell) for row in found.index]
    members = [
        cells[np.argsort(-sign * surplus[cells], kind="stable")]
        for cells, sign in zip(members, np.sign(found["affinity"]), strict=True)
    ]
    names = name_areas(data.cells, members, data.domain.cell_counts.visitors)
    if regions is not None:
        rows = found.index - n_local
        names = [name if n < 0 else regions.names[n] for name, n in zip(names, rows, strict=True)]
    kind = np.select(
        [found.index < n_cells, found.index < n_local], ["place", "neighbourhood"], "region"
    )
    found = found.reset_index(drop=True)
    table = pd.DataFrame({"place": names, "kind": kind, "cells": members}).join(figures(found))
    # An area's cells include those with few visitors.
    return declare(table, lambda _: _shared_ties(table.drop(columns="cells"), found))


def tie_guesses(model: Model, data: Dataset, cell: Place, way: str = "from") -> pd.DataFrame:
    """A row per cell: the moves `from` one cell to it, or from it `to` that one, with no test.

    transitions, people  as seen
    expected             what distance and desirability alone would give
    affinity             the log of seen over expected, or of half a move if none was seen
    ratio, low, high     seen over expected, and a 90% range for that pair alone
    fitted               the model's smoothed affinity; missing where the counts lie the other way
    """
    cell = cell_of(model.domain.cells, cell)
    tests = _tested(model, data, cell, way, neighbourhoods(data.cells, 1))
    table, fitted = figures(tests), affinities(model, cell)[way]
    surplus = table["transitions"] - table["expected"]
    opposed = surplus * np.sign(fitted) <= -0.5  # counts come in whole moves
    table["fitted"] = fitted.mask(opposed | (table.index == cell))
    return declare(table, lambda _: shared_figures(table, tests)[data.visitors >= MIN_PEOPLE])


def _shared_ties(table: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Drop suppressed rows, which would reveal a trip. A large shortfall reveals none."""
    cut = shared_figures(table, tests)
    is_shortfall = (tests["affinity"] < 0) & (cut["expected"] >= MIN_PEOPLE)
    return cut[cut["affinity"].notna() | is_shortfall]


def _expected(model: Model, data: Dataset, cell: int, way: str) -> Floats:
    if way not in ("from", "to"):
        raise InputError(f"Ties run 'from' a place or 'to' it, not '{way}'.")
    everywhere, here = np.arange(len(data.cells)), np.array(cell)
    ends = (here, everywhere) if way == "from" else (everywhere, here)
    return memoized(ExpectedMoves, model, data).between(*ends)


def _tested(model: Model, data: Dataset, cell: int, way: str, areas: csr_array) -> pd.DataFrame:
    """The test of the moves between one cell and each row of `areas`."""
    expected, moves = _expected(model, data, cell, way), memoized(moves_by_person, data)
    order = 1 if way == "from" else -1
    this, other = (moves.origin, moves.destination)[::order]
    ends = memoized(ExpectedMoves, model, data)
    here, there = (ends.leaving, ends.arriving)[::order]
    rows, shape = this == cell, (len(data.cells), moves.person.max(initial=0) + 1)
    own = csr_array((moves.count[rows], (other[rows], moves.person[rows])), shape)
    seen, due = (areas @ own).tocoo(), areas @ expected
    dispersion, kept = (
        areas @ (expected * each) / due.clip(1e-300) for each in (there.dispersion, there.kept)
    )
    behind = Contributions(data, len(due), seen.row, seen.col, seen.data)
    table = tested(behind, due, np.maximum(here.dispersion[cell], dispersion), MIN_PEOPLE)
    return table.assign(ends_kept=np.minimum(here.kept[cell], np.where(due > 0, kept, 1)))


def _supported_pairs(model: Model, data: Dataset, min_people: int) -> pd.DataFrame:
    """Of the pairs with enough moves seen or expected, those that pass the test."""
    moves, expected = memoized(moves_by_person, data), memoized(ExpectedMoves, model, data)
    n_cells = len(data.cells)
    travelled = moves.origin.astype(np.int64) * n_cells + moves.destination
    pairs, pair = np.unique(np.r_[travelled, expected.busy_pairs(min_people)], return_inverse=True)
    origin, destination = np.divmod(pairs, n_cells)
    leaving, arriving = expected.leaving, expected.arriving
    due = expected.between(origin, destination)
    dispersion = np.maximum(leaving.dispersion[origin], arriving.dispersion[destination])
    kept = np.minimum(leaving.kept[origin], arriving.kept[destination])
    table = tested(
        Contributions.of(data, len(pairs), pair[: len(moves)], moves), due, dispersion, min_people
    )
    table = table.assign(origin=origin, destination=destination, ends_kept=kept)
    found = discoveries(table["p_value"], (due + 1e-12) / max(moves.count.sum(), 1), FALSE_PAIRS)
    return table[found].sort_values("strength", ascending=False, kind="stable", ignore_index=True)
