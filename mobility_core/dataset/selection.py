"""Which pairs of check-ins count as transitions, where it is not all the consecutive ones."""

from dataclasses import dataclass

import duckdb

from mobility_core.dataset.protocols import LOCAL_TIME_S
from mobility_core.dataset.slices import Slice

TOLERANCE = 0.25  # of the horizon, either way


@dataclass(frozen=True)
class Selection:
    """It rewrites the table `visits` after the cells are laid, so all selections share them."""

    slice: Slice = Slice()  # noqa: RUF009 - it is frozen
    horizon_s: float = 0

    @property
    def inside(self) -> str:
        """SQL for the rows in the slice. `visits` also has the later rows that they lead to."""
        if self.slice == Slice():
            return "true"
        return self.slice.condition(f"make_timestamp(({LOCAL_TIME_S} * 1e6)::BIGINT)")

    def apply(self, database: duckdb.DuckDBPyConnection) -> None:
        if self.horizon_s:
            database.execute(_PAIRS, [self.horizon_s, TOLERANCE * self.horizon_s])
        if self.slice != Slice():
            database.execute(_SLICE.format(inside=self.inside))


# Each check-in is paired with the person's check-in that is closest to one horizon later. All such
# pairs are kept, since the best-timed ones come from routines and would overstate stays. A pair is
# held out if either of its check-ins is.
_PAIRS = """
    CREATE OR REPLACE TABLE visits AS
    WITH moments AS (
        SELECT person, time_s, max(row) AS row, lead(min(row)) OVER later AS next_row,
               lead(time_s, 1, 'inf') OVER later AS next_s
        FROM visits GROUP BY person, time_s WINDOW later AS (PARTITION BY person ORDER BY time_s)
    ), candidates AS (
        SELECT here.row, here.time_s + $1 - there.time_s AS early_s,
               there.next_s - here.time_s - $1 AS late_s,
               if(early_s <= late_s, there.row, there.next_row) AS end_row
        FROM visits here ASOF JOIN moments there
            ON here.person = there.person AND here.time_s + $1 >= there.time_s
    ), starts AS (
        SELECT visits.*, end_row FROM visits JOIN candidates USING (row)
        WHERE least(early_s, late_s) <= $2
    )
    SELECT * EXCLUDE (end_row) REPLACE (2 * row AS row, false AS linked) FROM starts
    UNION ALL
    SELECT there.* REPLACE (
        2 * here.row + 1 AS row, true AS linked, here.cell AS origin,
        there.time_s - here.time_s AS gap_s, greatest(here.part, there.part) AS part,
        greatest(here.collective_part, there.collective_part) AS collective_part)
    FROM starts here JOIN visits there ON there.row = end_row
"""

_SLICE = """
    CREATE OR REPLACE TABLE visits AS
    SELECT * EXCLUDE (inside, kept) REPLACE (kept AS linked)
    FROM (SELECT *, linked AND lag(inside) OVER (ORDER BY row) AS kept
          FROM (SELECT *, {inside} AS inside FROM visits))
    WHERE inside OR kept
"""
