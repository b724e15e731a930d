"""Where next, from a place or from a person's history."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mobility_core.analysis.sets import likely_sets
from mobility_core.arrays import Floats, Ints
from mobility_core.checkins import CheckIns
from mobility_core.dataset import Queries, Sequences
from mobility_core.dataset.own_places import locate_rows
from mobility_core.dataset.views import STRANGER
from mobility_core.errors import InputError
from mobility_core.models import Model, entry_of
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
    table = with_chances(model.domain.cells, source, probability)
    table.attrs = subject(query)
    return table


def subject(query: Queries) -> dict[Hashable, Any]:
    """What the answer to a single query is about: the `attrs` by which `shareable` judges it."""
    history = query.sequences
    return {
        "source": int(query.sources[0]),
        "elapsed_s": float(query.elapsed_s[0]),
        "personal": len(history) > 1 or bool(history.users[history.person[0]] != STRANGER),
    }


def with_chances(cells: Cells, source: int, probability: Floats) -> pd.DataFrame:
    return cells.to_frame().assign(
        distance_km=cells.distance_km(source),
        probability=probability,
        if_moving=if_moving(probability, source),
    )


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
    return table.assign(
        user=np.repeat(sequences.users, top),
        rank=np.tile(np.arange(top) + 1, len(latest)),
        probability=np.exp(np.take_along_axis(log_p, order, axis=1)).ravel(),
    ).reset_index(drop=True)[["user", "rank", "cell", "lat", "lon", "place", "probability"]]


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
