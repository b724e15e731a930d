"""A model's flows: its probabilities from each place, times the trips that start there."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, diags_array

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset.cell_counts import column
from mobility_core.dataset.flows import Release
from mobility_core.errors import InputError
from mobility_core.flows.balancing import balanced
from mobility_core.flows.flows import Flows
from mobility_core.flows.thinning import stacked
from mobility_core.models.base import Model
from mobility_core.models.latent.latent import Latent
from mobility_core.models.registry import entry_of

EPSILON = 1e-9  # added to the trips, so that a place that nobody left still has a row
MOST_PAIRS = 25_000_000


def model_flows(model: Model, interval: int | None = None, everything: bool = False) -> Flows:
    """The model's flows for one `interval` between check-ins, or for all intervals.

    Each row adds up to the counted departures. If the trips have no person's id, each column also
    adds up to the counted arrivals.
    """
    release, cell_counts = release_of(model, interval, everything), model.domain.cell_counts
    counts, cells = release.counts, release.cells
    if release.smooths and not everything:
        return release.flows(_protected(model, release))
    flows = release.flows(chances(model, cells, interval))
    if release.is_pooled:
        return replace(flows, trips=csr_array([[counts.departures.sum()]]))
    if everything and isinstance(model, Latent):
        flows = replace(flows, places=flows.places.assign(**_factors(model)))
    departures = cell_counts.departures[:, column(interval)] if everything else counts.departures
    arrivals = cell_counts.arrivals[:, column(interval)] if everything else counts.arrivals
    if cell_counts.has_people:
        arrivals = np.full(len(arrivals), np.nan)
    return flows.balanced(departures[cells] + EPSILON, arrivals[cells] + EPSILON)


def release_of(model: Model, interval: int | None, everything: bool) -> Release:
    if not (entry := entry_of(model)).answers_for_places:
        raise InputError(
            f"{entry.name} predicts from a person's history, so it has no flows between "
            "places. Export another model, such as affinity."
        )
    return Release(model.domain, interval, everything, f"{entry.name} model", smooths(model))


def smooths(model: Model) -> bool:
    """Whether its stays and rare pairs could reveal a person, so that exports must replace them."""
    return model.domain.cell_counts.has_people or entry_of(model).memorises


def chances(model: Model, cells: Ints, interval: int | None) -> csr_array:
    """The model's probability of going from each of `cells` to each of them: (cells, cells)."""
    blocks = ((run, block[:, cells]) for run, block in _blocks(model, cells, interval))
    return stacked(blocks, MOST_PAIRS)


def _protected(model: Model, release: Release) -> csr_array:
    """The counted stays, the model's moves on common pairs, and smoothed counts on the others."""
    counts, cells = release.counts, release.cells
    on_common, position = np.zeros(len(counts.origin)), np.searchsorted(cells, counts.origin)
    for run, block in _blocks(model, cells, release.interval):
        np.put_along_axis(block, cells[run, None], 0, axis=1)
        block /= block.sum(axis=1, keepdims=True).clip(1e-300)
        own = slice(*np.searchsorted(position, [run.start, run.stop]))
        on_common[own] = block[position[own] - run.start, counts.destination[own]]
    moves = release.among_places(counts.table(counts.steadied(on_common)))
    moves += release.smoothed_moves(counts)
    totals = ((each - counts.stays)[cells] for each in (counts.departures, counts.arrivals))
    return csr_array(balanced(moves, *totals) + diags_array(counts.stays[cells]))


def _blocks(model: Model, cells: Ints, interval: int | None) -> Iterator[tuple[slice, Floats]]:
    for run, block in model.blocks(model.domain.ask(cells, interval)):
        yield run, np.exp(block, dtype=float)


def _factors(model: Latent) -> dict[str, Floats]:
    vectors = {"u": model.factors.u, "v": model.factors.v}
    return {"alpha": model.factors.alpha} | {
        f"{letter}{k}": values
        for letter, vector in vectors.items()
        for k, values in enumerate(vector.T, 1)
    }
