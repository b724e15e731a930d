"""Which pairs of check-ins count as transitions, where it is not all the consecutive ones."""

from dataclasses import dataclass

import duckdb

from mobility_core.dataset.slices import Slice
from mobility_core.durations import DAY

TOLERANCE = 0.25  # of the horizon, either way


@dataclass(frozen=True)
class Selection:
    """It rewrites the table `visits` after the cells are laid, so all selections share them."""

    slice: Slice = Slice()  # noqa: RUF009 - it is frozen
    horizon_s: float = 0

    def apply(self, database: duckdb.DuckDBPyConnection) -> None:
        if self.horizon_s:
            database.execute(
                _PAIRS, [self.horizon_s, TOLERANCE * self.horizon_s, min(self.horizon_s, DAY)]
            )
        if self.slice != Slice():
            local_time = "make_timestamp(((time_s + 60 * utc_offset_min::INT) * 1e6)::BIGINT)"
            database.execute(_SLICE.format(inside=self.slice.condition(local_time)))


# Each check-in is paired with the person's nearest one to a horizon later. One pair a day is
# kept (one per horizon, if that is shorter), so that a burst of check-ins does not count often.
# A pair whose two ends lie in different parts of the split is left to the later part.
_PAIRS = """
    CREATE OR REPLACE TABLE visits AS
    WITH moments AS (
        SELECT person, time_s, max(row) AS row, lead(max(row)) OVER later AS next_row,
               lead(time_s, 1, 'inf') OVER later AS next_s
        FROM visits GROUP BY person, time_s WINDOW later AS (PARTITION BY person ORDER BY time_s)
    ), candidates AS (
        SELECT here.person, here.time_s, here.row AS start_row,
               here.time_s + $1 - there.time_s AS early_s,
               there.next_s - here.time_s - $1 AS late_s, least(early_s, late_s) AS off_s,
               if(early_s <= late_s, there.row, there.next_row) AS end_row
        FROM moments here ASOF JOIN moments there
            ON here.person = there.person AND here.time_s + $1 > there.time_s
    ), pairs AS (
        SELECT unnest(min({'off_s': off_s, 'start_row': start_row, 'end_row': end_row}))
        FROM candidates WHERE off_s <= $2 GROUP BY person, floor(time_s / $3)
    ), starts AS (
        FROM pairs JOIN visits ON row = start_row
    )
    SELECT * EXCLUDE (off_s, start_row, end_row) REPLACE (2 * row AS row, false AS linked)
    FROM starts
    UNION ALL
    SELECT there.* REPLACE (2 * here.row + 1 AS row, true AS linked, here.cell AS origin,
                            there.time_s - here.time_s AS gap_s)
    FROM starts here JOIN visits there ON there.row = end_row
"""

_SLICE = """
    CREATE OR REPLACE TABLE visits AS
    SELECT * EXCLUDE (inside, kept) REPLACE (kept AS linked)
    FROM (SELECT *, linked AND lag(inside) OVER (ORDER BY row) AS kept
          FROM (SELECT *, {inside} AS inside FROM visits))
    WHERE inside OR kept
"""
