"""Write the validated table with its fingerprint, or reopen one that was saved before."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mobility_core import checksums
from mobility_core.checkins.cleaning import CITY_RADIUS_KM
from mobility_core.checkins.fingerprint import fingerprint
from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.pool import Roles
from mobility_core.checkins.schema import COLUMNS
from mobility_core.checkins.table import METADATA_KEY, CheckIns, Shape, is_rewritten
from mobility_core.errors import InputError
from mobility_core.space.sphere import Bounds, distance_km
from mobility_core.space.zones import Zones
from mobility_core.storage import Scratch

FAR_KM = 1_000


def saved_copy(path: Path) -> CheckIns | None:
    """A private copy of a file that `CheckIns.save` wrote, or None if it is any other file.

    Other programs keep the metadata when they change the rows. Changed check-ins give None, so that
    they are read afresh, and changed trips are refused.
    """
    try:
        with path.open("rb") as file:
            footer = pq.read_metadata(file)
        if not {METADATA_KEY, checksums.KEY.encode()} & (footer.metadata or {}).keys():
            return None
        rewritten = is_rewritten(footer)
    except (OSError, ValueError, pa.ArrowException):
        return None
    try:
        original = CheckIns.load(path)
    except InputError:
        if not rewritten:
            raise
        described = CheckIns.describe(path)
        is_plain = described.shape in ("check-ins", "trace") and not described.weighted
        if is_plain or "trips" in footer.schema.names:
            return None
        raise InputError(
            f"The rows of {path.name} were changed after it was saved, so it is not known which "
            "of them form trips. Make the change in the original file instead."
        ) from None
    scratch = Scratch()
    original.save(copy := scratch.path / "checkins.parquet")
    return replace(original, path=copy, _scratch=scratch)


def write_table(
    ledger: Ledger,
    roles: Roles,
    rows_read: int,
    shape: Shape,
    zones: Zones | None,
    file: str | None,
) -> CheckIns:
    """Store the sorted table `checkins`. `file` names the zones file if it was joined by id."""
    columns, has_people = roles.names(), bool(roles.user or not roles.end_lat)
    n_points, n_users, n_places, *span_us = ledger.one(f"""
        SELECT count(*), count(DISTINCT {"user" if has_people else "NULL"}),
               count(DISTINCT {"place" if roles.place else "NULL"}),
               epoch_us(min(time)), epoch_us(max(time))
        FROM checkins
    """)
    start, end = (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=us) for us in span_us)
    weighted = "weight" in columns
    points = ledger.db.table("checkins").select(*COLUMNS, *roles.saved())
    if roles.split and not ledger.has("FROM checkins WHERE validation"):
        points = points.select("* EXCLUDE validation")
    return CheckIns(
        path=Path(),
        fingerprint=fingerprint(points, weighted, zones if file else None),
        rows_read=rows_read,
        n_checkins=n_points // 2 if shape == "counts" else n_points,
        n_users=n_users,
        start=start if "time" in columns else None,
        end=end if "time" in columns else None,
        bounds=_bounds(ledger, roles),
        columns=columns,
        notes=list(dict.fromkeys(ledger.notes)),
        dropped=ledger.dropped,
        shape=shape,
        has_people=has_people,
        weighted=weighted,
        n_places=n_places,
        zones=zones,
        zones_file=file,
    ).written(ledger.db, points)


def _bounds(ledger: Ledger, roles: Roles) -> Bounds:
    """The bounding box, without the few far points of a file that is otherwise of one city."""
    # Grouping by square degree is quick, and gives the same box as all the points do.
    squares = ledger.db.sql(f"""
        SELECT min(lat) AS south, max(lat) AS north, min(lon) AS west, max(lon) AS east,
               count(*) AS n, sum({"weight" if roles.count or roles.weight else 1}) AS weight
        FROM checkins GROUP BY floor(lat), floor(lon) ORDER BY n DESC, south, west
    """).df()
    km = distance_km(squares.south, squares.west, squares.south[0], squares.west[0])
    share = (squares[km > CITY_RADIUS_KM].sum() / squares.sum())[["n", "weight"]].max()
    few = np.clip(5 / squares.n.sum(), 0.05, 0.1)
    may_trim = ledger.options.clean and not ledger.options.keep_far
    if may_trim and share <= few and (far := km > FAR_KM).any():
        ledger.notes.append(
            f"Points far from the city, kept but left out of its bounds: {squares.n[far].sum():,}."
        )
        squares = squares[~far]
    return Bounds.around(np.r_[squares.south, squares.north], np.r_[squares.west, squares.east])
