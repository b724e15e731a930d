"""Tables with a row per trip or per pair of places. Each row becomes two fixes of one `line`."""

import re

from mobility_core.checkins.ledger import DUPLICATE, Ledger
from mobility_core.checkins.pool import Roles
from mobility_core.checkins.sample import Table
from mobility_core.checkins.table import Shape
from mobility_core.durations import HOUR

TOTAL = r"(?i)(all|both|(grand )?totale?|totaal|(ins)?gesamt|ensemble|tous|todos)([ _:].*)?"


def find_totals(ledger: Ledger, rows: Table) -> None:
    """Record the rows that have a value such as "All modes", while the text is still loaded."""
    ledger.db.execute("CREATE TABLE totals (line BIGINT, field INTEGER)")
    for field, column in enumerate(rows.columns):
        is_own = column.sql == f"c{field}"  # not a column joined from the zones
        if is_own and any(re.fullmatch(TOTAL, value) for value in set(column.values)):
            ledger.db.execute(f"""
                INSERT INTO totals SELECT line, {field} FROM {rows.sql}
                WHERE regexp_full_match(trim({column.sql}), '{TOTAL}')
            """)


def _drop_parts(ledger: Ledger) -> None:
    """Drop rows that a total also counts, if the totals add up to 90% of those rows or more."""
    for (field,) in ledger.db.execute("SELECT DISTINCT field FROM totals ORDER BY 1").fetchall():
        parts = f"""line IN (
            SELECT line FROM (
                SELECT *, line IN (SELECT line FROM totals WHERE field = {field}) AS is_total
                FROM steps('fixes') WHERE arrival
                QUALIFY bool_or(is_total) OVER (PARTITION BY time0, lat0, lon0, lat, lon)
            ) QUALIFY NOT is_total AND sum(if(is_total, weight, -0.9 * weight)) OVER () >= 0
        )"""
        ledger.drop("part of a total that another row gives", parts)


def fill_end_times(ledger: Ledger, roles: Roles) -> None:
    """Compute arrival times from durations, or from end times that have no date."""
    if roles.end_time and (not roles.date or roles.end_date):
        return
    time = (
        # Both times have the same date, so an end before the start is after midnight.
        "fixes.time + to_days((fixes.time < start.time)::INT)"
        if roles.end_time
        else f"start.time + to_seconds({'start.duration_s' if roles.duration else 0})"
    )
    ledger.db.execute(f"""
        UPDATE fixes SET time = {time}
        FROM fixes start WHERE fixes.arrival AND NOT start.arrival AND start.line = fixes.line
    """)
    if not (roles.end_time or roles.duration):
        ledger.notes.append("The trips have no end time or duration, so there is one time bin.")


def clean(ledger: Ledger, roles: Roles, resolution_s: int) -> None:
    if timed := roles.end_time or roles.duration:
        ledger.drop("trip that ends before it starts", _steps_where("hours < 0"))
    if not ledger.options.clean:
        return
    if roles.count and not roles.user:
        _drop_parts(ledger)
    # Without ids or precise times, two equal rows may well be two trips.
    if roles.user and resolution_s < HOUR:
        ledger.drop(
            DUPLICATE,
            """line IN (SELECT line FROM steps('fixes') WHERE arrival QUALIFY line > min(line)
                        OVER (PARTITION BY user, time0, lat0, lon0, time, lat, lon))""",
        )
    if timed:
        ledger.drop("impossibly fast trip", _steps_where("impossible"))


def link(ledger: Ledger, roles: Roles) -> Shape:
    """Make `checkins` from `fixes`. Without user ids, each trip gets a number as its user.

    Tables of counts do not store those numbers, but they are part of the fingerprint that saved
    models refer to.
    """
    (trips,) = ledger.one("SELECT count(*) // 2 FROM fixes")
    user = f"'trip ' || lpad(((row_number() OVER () + 1) // 2)::TEXT, {len(str(trips))}, '0')"
    order = ""  # `fixes` is already in the order of the file.
    if roles.user:
        user = "user"
        departure = "if(arrival, lag(fixes.time) OVER (), fixes.time)"
        order = f"ORDER BY user, {departure}, tie_order(line), arrival"
    ledger.db.execute(f"""
        CREATE TABLE checkins AS
        SELECT {user} AS user, in_utc(time) AS time, lat, lon,
               utc_offset_min, category, arrival AS linked, {", ".join(roles.saved())}
        FROM fixes {order}
    """)
    if roles.count:
        (total,) = ledger.one("SELECT sum(weight) FROM checkins WHERE linked")
        ledger.notes.append(f"Rows count the trips between two places: {total:,.0f} in all.")
        return "counts"
    ledger.notes.append("Each row is a trip, kept as two check-ins with a transition between.")
    return "trips"


def _steps_where(condition: str) -> str:
    return f"line IN (SELECT line FROM steps('fixes') WHERE {condition})"
