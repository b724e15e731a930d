"""Text to typed values. Rows that lack a user, a time or a position go to the ledger."""

from mobility_core.checkins import names, zones
from mobility_core.checkins.columns import Roles
from mobility_core.checkins.errors import ColumnError
from mobility_core.checkins.ledger import NO_USER, Ledger
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.times import parse_times

SOLE_TRAVELLER = "traveller"


def parse(ledger: Ledger, roles: Roles, options: ReadOptions, found: list[str]) -> None:
    """Make `fixes` from `raw`, and keep in `unusable` what is known of the rows that failed."""
    zone = options.timezone or ("UTC" if names.says_utc(roles.time.name) else "local")
    zone = zones.check_zone(ledger, zone)
    parse_times(ledger, roles.date, roles.time, options.day_first)

    user = f"label({roles.user.sql})" if roles.user else f"'{SOLE_TRAVELLER}'"
    category = f"label({roles.category.sql})" if roles.category else "NULL"
    flag = roles.occupied.sql if roles.occupied else "NULL::TEXT"
    offset = "NULL"
    if roles.utc_offset:
        scale = zones.minutes_per_unit(roles.utc_offset, roles.lon)
        offset = f"number({roles.utc_offset.sql}) * {scale}"
    # A stated offset of zero is how UTC is written, and says nothing of the local hour.
    # Adding zero turns -0.0 into 0.0, so that the two have one fingerprint.
    ledger.db.execute(f"""
        CREATE TABLE parsed AS
        SELECT line, {user} AS user, clock, stated_offset,
               number({roles.lat.sql}) + 0.0 AS lat, number({roles.lon.sql}) + 0.0 AS lon,
               coalesce(
                   nullif(stated_offset, 0),
                   if(abs({offset}) <= {zones.MAX_OFFSET_MIN}, {offset}, NULL)
               )::INTEGER AS local_offset,
               {category}::TEXT AS category,
               coalesce(try_cast(trim({flag}) AS BOOLEAN), number({flag}) = 1) AS occupied
        FROM timed
    """)
    checks = {
        "unreadable time": f"""clock >= '1900-01-01' AND clock < '2200-01-01'
                               AND abs(coalesce(stated_offset, 0)) <= {zones.MAX_OFFSET_MIN}""",
        "unreadable position": "isfinite(lat) AND isfinite(lon)",
        "position out of range": "abs(lat) <= 90 AND abs(lon) <= 180",
        NO_USER: "user IS NOT NULL",
    }
    usable = " AND ".join(checks.values())
    ledger.db.execute(
        f"CREATE TABLE unusable AS SELECT line, user FROM parsed WHERE ({usable}) IS NOT TRUE"
    )
    for reason, check in checks.items():
        ledger.drop(reason, f"({check}) IS NOT TRUE", table="parsed")
    if ledger.one("SELECT count(*) FROM parsed") == (0,):
        raise ColumnError(_nothing_usable(ledger, roles), found)
    zones.localise(ledger, zone)


def _nothing_usable(ledger: Ledger, roles: Roles) -> str:
    worst = max(ledger.dropped, key=lambda entry: entry.rows)
    taken = ", ".join(
        f"{role} '{column.cells[0]}' (from {column.name})"
        for role in ("user", "time", "lat", "lon")
        if (column := getattr(roles, role))
    )
    return (
        f"No row is usable; the commonest fault is: {worst.reason}. One row has {taken}. "
        "Choose other columns, or write times like 2012-04-03 18:00 and positions in degrees."
    )
