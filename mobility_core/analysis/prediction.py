"""Where next, from a place or from a person's history."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility_core.analysis.sets import likely_sets
from mobility_core.arrays import Floats, Ints
from mobility_core.checkins import CheckIns
from mobility_core.dataset import Dataset, Queries, Sequences
from mobility_core.dataset.declarations import PERSONAL, declare
from mobility_core.dataset.flows import FEW
from mobility_core.dataset.own_places import locate_rows
from mobility_core.dataset.views import STRANGER
from mobility_core.errors import InputError
from mobility_core.flows.trimming import WELL_OBSERVED
from mobility_core.models import Model, entry_of
from mobility_core.models.flows import model_flows, release_of
from mobility_core.space.cells import Cells
from mobility_core.space.grids import OUTSIDE
from mobility_core.space.sphere import distance_km


def where_next(model: Model, query: Queries) -> pd.DataFrame:
    """A row per cell: the `probability` that the next check-in is there, and its `distance_km`.

    `query` holds one question, such as `data.domain.ask(cell)`. `if_moving` is the probability
    given that the person leaves their cell, and is NaN for that cell.
    """
    [source] = query.sources
    probability = np.exp(model.log_probabilities(query)[0], dtype=float)
    return as_flows(with_chances(model.domain.cells, source, probability), model, query)


def as_flows(
    table: pd.DataFrame, model: Model, query: Queries, inward: bool = False
) -> pd.DataFrame:
    """Declare that a table of chances is shared as a row of the protected flows, or a column."""
    [cell], cells = query.sources, model.domain.cells

    def shared(_: Dataset) -> pd.DataFrame:
        flows, expected = model_flows(model, interval_of(model, query)), np.zeros(len(cells))
        listed = flows.places.index
        expected[listed] = (listed == cell) @ (flows.trips.T if inward else flows.trips)
        chances = with_chances(cells, cell, expected / (expected.sum() or 1))
        return chances.assign(expected=expected, place=flows.places["place"]).loc[listed, [*table]]

    return declare(table, refusal(model, query) or shared)


def interval_of(model: Model, query: Queries) -> int | None:
    [elapsed_s] = query.elapsed_s
    return None if np.isnan(elapsed_s) else int(model.domain.intervals.of(elapsed_s))


def refusal(model: Model, query: Queries) -> str | None:
    """Why the answer to one query may not be shared, or None if the flows can stand in for it."""
    history = query.sequences
    if len(history) > 1 or history.users[history.person[0]] != STRANGER:
        return PERSONAL
    if model.domain.cell_counts.visitors[query.sources[0]] < WELL_OBSERVED:
        return f"Each figure here rests on {FEW}."
    try:
        release_of(model, None, everything=False)
    except InputError as error:
        return str(error)
    return None


def with_chances(cells: Cells, source: int, probability: Floats) -> pd.DataFrame:
    return cells.to_frame().assign(
        distance_km=cells.distance_km(source),
        probability=probability,
        if_moving=if_moving(probability, source),
    )


def new_places(model: Model, query: Queries) -> pd.DataFrame:
    """The rows of `where_next` for the cells that the person has not been to, likeliest first.

    Their `probability` adds up to the chance that the next place is new. `if_new` is the
    probability given that it is.
    """
    _, visited = query.sequences.visited(query.rows)
    table = where_next(model, query).drop(index=visited, columns="if_moving")
    table["if_new"] = table["probability"] / (table["probability"].sum() or 1)
    return declare(table.sort_values("probability", ascending=False, kind="stable"), PERSONAL)


def likely_cells(model: Model, query: Queries, level: float = 0.8) -> Ints:
    """The numbers of the fewest cells whose chances add up to about `level`, for one query."""
    return np.flatnonzero(likely_sets(model.log_probabilities(query), level)[0])


def if_moving(weights: Floats, source: int) -> Floats:
    """Chances or counts by cell, rescaled to add up to 1 without `source`, which gets NaN."""
    away = np.where(np.arange(len(weights)) == source, np.nan, weights)
    return away / (np.nansum(away) or 1)


def predict(
    model: Model, history: CheckIns, top: int = 10, after: str | None = None
) -> pd.DataFrame:
    """Each person's `top` likeliest next cells, after their last check-in in `history`.

    The columns are `user, rank, cell, lat, lon, place, probability`. `after` is the time until the
    next check-in, such as "2h", if it is known. Check-ins outside the model's cells are moved to
    the nearest one, with a warning.
    """
    if top < 1:
        raise InputError(f"Ask for at least one prediction, not {top}.")
    elapsed_s = model.domain.elapsed_s(after)
    if after is not None and not (entry := entry_of(model)).uses_elapsed:
        warnings.warn(f"{entry.name} does not use the time until the next check-in.", stacklevel=2)

    cells = model.domain.cells
    sequences = _on_cells(history, cells)
    latest = sequences.latest
    top = min(top, len(cells))
    best, log_p = np.empty((len(latest), top), int), np.empty((len(latest), top))
    for run, block in model.blocks(Queries.after(sequences, latest, elapsed_s)):
        best[run] = np.argpartition(-block, top - 1, axis=1)[:, :top]
        log_p[run] = np.take_along_axis(block, best[run], axis=1)
    order = np.lexsort((best, -log_p))
    table = cells.to_frame().iloc[np.take_along_axis(best, order, axis=1).ravel()]
    table = table.assign(
        user=np.repeat(sequences.users, top),
        rank=np.tile(np.arange(top) + 1, len(latest)),
        probability=np.exp(np.take_along_axis(log_p, order, axis=1)).ravel(),
    ).reset_index(drop=True)
    return declare(table[["user", "rank", "cell", "lat", "lon", "place", "probability"]], PERSONAL)


def _on_cells(history: CheckIns, cells: Cells) -> Sequences:
    rows = history.to_frame()
    lat, lon = rows["lat"].to_numpy(), rows["lon"].to_numpy()
    # Venues may share an address, so ids count where they are the model's own.
    by_id = "place" in rows and rows["place"].isin(cells.ids).mean() > 0.5 and not cells.has_areas
    cell = cells.with_keys(locate_rows(cells.tiling, pa.table(rows), by_id))
    if (outside := cell == OUTSIDE).any():
        cell[outside] = cells.snap(lat[outside], lon[outside])
        moved_km = distance_km(lat, lon, cells.lat[cell], cells.lon[cell])[outside]
        warnings.warn(
            f"{outside.sum():,} of {len(rows):,} check-ins lie outside the model's cells, and "
            f"were moved to the nearest one, at most {moved_km.max():,.1f} km away.",
            stacklevel=3,
        )
    person, users = pd.factorize(rows["user"])
    category, categories = pd.factorize(rows["category"], sort=True)
    return Sequences(
        users=np.array(users, str),
        person=person,
        cell=cell,
        time_s=rows["time"].dt.as_unit("us").astype("int64").to_numpy() / 1e6,
        utc_offset_min=rows["utc_offset_min"].to_numpy(),
        linked=rows["linked"].to_numpy(),
        category=category if len(categories) else None,
        categories=np.array(categories, str),
    )
