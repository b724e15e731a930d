"""Reading the histories to predict from, and matching them to the places of a fitted model."""

import os
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from mobility_core.arrays import Bools, Ints
from mobility_core.checkins import CheckIns, ReadOptions, read_checkins
from mobility_core.checkins.errors import ColumnError, NoPositionError, UnmatchedIdsError
from mobility_core.checkins.joining import look_up
from mobility_core.checkins.ledger import some
from mobility_core.checkins.parsing import UNLISTED
from mobility_core.checkins.sources.union import OneSource, Source, open_table
from mobility_core.dataset import Domain, Sequences
from mobility_core.dataset.own_places import locate_rows
from mobility_core.models import Model, entry_of
from mobility_core.progress import Progress, silent
from mobility_core.space.grids import OUTSIDE
from mobility_core.space.rings import Rings
from mobility_core.space.sphere import distance_km
from mobility_core.space.zones import Zones

SAME_SPOT_KM = 0.002


def read_history(
    model: Model, source: Source, options: ReadOptions | None = None, progress: Progress = silent
) -> CheckIns:
    """As `read_checkins`, but rows with no position may name the model's places by their ids."""
    try:
        return read_checkins(source, options, progress)
    except NoPositionError:
        sources = [source] if isinstance(source, str | os.PathLike | pd.DataFrame) else source
    options = replace(options or ReadOptions(), zone_id="cell")
    places = model.domain.cells.to_frame().filter(["cell", "lat", "lon", "category"])
    try:
        history = read_checkins([*sources, places], options, progress)
    except UnmatchedIdsError as error:
        raise ColumnError(
            "The history has no latitude and longitude, and no column with the ids of the model's "
            f"places, such as '{places['cell'][0]}'. Add either.",
            error.found,
        ) from None
    if all(each.reason != UNLISTED for each in history.dropped):
        return history
    unknown = pd.concat([_unknown_ids(each, history, places, options) for each in sources])
    if (unknown := unknown.drop_duplicates("cell")).empty:  # only trips' far ends are unknown
        return history
    takes_them = _takes_new_places(model)
    fate = "Each was put where the person was before" if takes_them else "Their rows were left out"
    warnings.warn(
        f"These ids are new to the model, and have no position: {some(list(unknown['cell']))}. "
        f"{fate}. Add a latitude and a longitude to say where they are.",
        stacklevel=3,
    )
    if not takes_them:
        return history
    return read_checkins([*sources, pd.concat([places, unknown])], options, progress)


def _unknown_ids(
    source: OneSource, history: CheckIns, places: pd.DataFrame, options: ReadOptions
) -> pd.DataFrame:
    """The rows' ids that `places` lacks, each with the position of a row of the same person."""
    with open_table(source, options) as table:
        named = {role: history.columns.get(role) for role in ("user", "place")}
        rows = table.fetch(
            **{role: table.find(name).label if name else "''" for role, name in named.items()}
        ).dropna()
    found = look_up(places["cell"], rows["place"].tolist())
    known = places[["lat", "lon"]].reindex(found).set_axis(rows.index)
    near = known.groupby(rows["user"]).ffill().bfill().ffill()
    return near.assign(cell=rows["place"])[found < 0]


def on_cells(model: Model, history: CheckIns) -> tuple[Model, Sequences]:
    """The history on the model's cells, and the model: with any new venues, if it takes them.

    Otherwise, a check-in at none of its places counts at the nearest, with a warning.
    """
    rows, cells = history.to_frame(), model.domain.cells
    lat, lon = rows["lat"].to_numpy(), rows["lon"].to_numpy()
    cell = cells.with_keys(locate_rows(cells.tiling, pa.table(rows), by_id=False))
    # The user's own points each stand for the ground around them. A venue stands for itself.
    if not (cells.has_areas or model.domain.cell_counts.listed):
        away_km = distance_km(lat, lon, cells.lat[cell], cells.lon[cell])
        cell[away_km > SAME_SPOT_KM] = OUTSIDE
    if (named := _cells_by_id(model.domain, rows, cell)) is not None:
        has_id = rows["place"].notna().to_numpy()
        cell[has_id] = named[has_id]
        is_new = has_id & (cell == OUTSIDE)
        if is_new.any() and _takes_new_places(model):
            new = rows[is_new].drop_duplicates("place")
            domain = _with_venues(model.domain, new)
            model = model.with_places(domain, np.arange(len(cells)))  # type: ignore[attr-defined]
            cell[is_new] = domain.cells.ids.get_indexer(rows["place"][is_new])
    if (outside := cell == OUTSIDE).any():
        cell[outside] = cells.snap(lat[outside], lon[outside])
        warnings.warn(
            _moves(model, rows, cell, by_id=named is not None, moved=outside), stacklevel=3
        )

    person, users = pd.factorize(rows["user"])
    category, categories = pd.factorize(rows["category"], sort=True)
    return model, Sequences(
        users=np.array(users, str),
        person=person,
        cell=cell,
        time_s=rows["time"].dt.as_unit("us").astype("int64").to_numpy() / 1e6,
        utc_offset_min=rows["utc_offset_min"].to_numpy(),
        linked=rows["linked"].to_numpy(),
        category=category if len(categories) else None,
        categories=np.array(categories, str),
    )


def _cells_by_id(domain: Domain, rows: pd.DataFrame, by_position: Ints) -> Ints | None:
    """The cell that each row's id names, or OUTSIDE. None if the ids are not the model's kind.

    Venues may share an address, so where the places are points, only ids tell them apart.
    """
    if "place" not in rows:
        return None
    code, ids = pd.factorize(rows["place"])
    cell = np.r_[look_up(domain.cells.ids.to_series(), list(ids)), OUTSIDE][code]
    is_known = cell != OUTSIDE
    lie_there = 2 * (cell == by_position)[is_known].sum() > is_known.sum()
    if domain.cells.has_areas:  # Any other id is that of a venue within some area.
        return np.where(is_known, cell, by_position) if lie_there else None
    return cell if not domain.cell_counts.listed or is_known.mean() > 0.5 or lie_there else None


def _takes_new_places(model: Model) -> bool:
    """Not with regions or a file of costs, since a new place would have neither."""
    domain = model.domain
    is_free = not domain.within and type(domain.rings) is Rings
    return hasattr(model, "with_places") and is_free and not domain.cells.has_areas


def _with_venues(domain: Domain, rows: pd.DataFrame) -> Domain:
    """The same places, and after them one for each of `rows`."""
    cells, old = domain.cells, domain.cells.tiling
    assert isinstance(old, Zones)
    given = rows[["category"]].astype(object).where(rows[["category"]].notna(), None)
    zones = Zones(
        [*old.zone_ids, *rows["place"]],
        [*old.names, *rows.get("place_name", rows["place"]).fillna(rows["place"])],
        [*old.wkb, *shapely.to_wkb(shapely.points(rows[["lon", "lat"]].to_numpy()), hex=True)],
        {
            name: [*own, *given.get(name, [None] * len(rows))]
            for name, own in old.attributes.items()
        },
    )
    keys = np.r_[cells.keys, len(old.zone_ids) + np.arange(len(rows))]
    centres = np.r_[np.c_[cells.lat, cells.lon], rows[["lat", "lon"]].to_numpy()]
    cells = replace(cells, tiling=zones, keys=keys, centres=centres)
    return replace(domain, rings=Rings(cells, domain.rings.edges_km))


def _moves(model: Model, rows: pd.DataFrame, cell: Ints, by_id: bool, moved: Bools) -> str:
    """What was done with the check-ins at none of the model's places."""
    cells, share = model.domain.cells, f"{moved.sum():,} of {len(rows):,} check-ins"
    rows, cell = rows[moved], cell[moved]
    most_km = distance_km(rows["lat"], rows["lon"], cells.lat[cell], cells.lon[cell]).max()
    if cells.has_areas:
        return (
            f"{share} lie outside the model's cells, and were moved to the nearest one, at most "
            f"{most_km:,.1f} km away."
        )
    text = (
        f"{share} lie outside the model's places, as at a venue that is new since the fit. Each "
        f"was counted at the nearest, at most {most_km * 1000:,.0f} m away"
    )
    if not by_id or rows["place"].isna().all():
        return f"{text}. With the places' ids in the history, fusion takes new ones as they come."
    pairs = (rows["place"].astype("str") + " as " + cells.ids[cell]).value_counts().index
    return (
        f"{text}: {some(list(pairs))}. {entry_of(model).name} cannot predict those places. "
        "Fit it again, or use fusion, which takes new places as they come."
    )
