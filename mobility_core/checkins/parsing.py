"""Parse text into typed values, and drop the rows that lack a user, a time or a position."""

from mobility_core.checkins import names, times, timezones
from mobility_core.checkins.ledger import NO_USER, Ledger
from mobility_core.checkins.pool import Roles
from mobility_core.checkins.quantities import CLOCK, clock_seconds, quantity
from mobility_core.checkins.sample import Table
from mobility_core.checkins.schema import SCHEMA, TEST_MARKS, VALIDATION_MARKS

SOLE_TRAVELLER = "traveller"
UNLISTED = "place that the zones do not list"
# The reason for dropping a row, and the SQL condition that it must meet to be kept.
CHECKS = {
    "unreadable time": f"""clock >= '1900-01-01' AND clock < '2200-01-01'
                           AND abs(coalesce(stated_offset, 0)) <= {timezones.MAX_OFFSET_MIN}""",
    UNLISTED: "(lat IS NOT NULL OR place IS NULL)",
    "unreadable position": "isfinite(lat) AND isfinite(lon)",
    "position out of range": "abs(lat) <= 90 AND abs(lon) <= 180",
    NO_USER: "user IS NOT NULL",
}
# These checks apply only if the file has the role.
QUANTITY_CHECKS = {
    "count": ("count that is not a positive number", "weight > 0 AND weight < 1e15"),
    "weight": ("weight that is not a positive number", "weight > 0 AND weight < 1e15"),
    "duration": ("unreadable duration", "abs(duration_s) < 1e9"),
}


def parse(ledger: Ledger, roles: Roles, rows: Table) -> None:
    """Make `fixes` from the rows, and keep in `unusable` what is known of the rows that failed."""
    in_utc = roles.time and names.says_utc(roles.time.name)
    zone = timezones.check_zone(ledger, ledger.options.timezone or ("UTC" if in_utc else "local"))
    ends = [_end_query(roles, rows, "", times.text_of(roles.date, roles.time))]
    if roles.end_lat:
        text = times.text_of(roles.end_date or roles.date, roles.end_time or roles.time)
        if roles.end_time and not roles.end_time.looks_like(times.CLOCK_ONLY):
            text = roles.end_time.sql
        ends.append(_end_query(roles, rows, "end_", text))
    ledger.db.execute(f"CREATE VIEW ends AS {' UNION ALL BY NAME '.join(ends)}")
    times.parse_times(ledger, roles.time)

    # A stated offset of zero is how UTC is written, and says nothing of the local hour.
    ledger.db.execute(f"""
        CREATE TABLE parsed AS
        SELECT * EXCLUDE (time_text, column_offset), coalesce(
                   nullif(stated_offset, 0),
                   if(abs(column_offset) <= {timezones.MAX_OFFSET_MIN}, column_offset, NULL)
               )::INTEGER AS local_offset
        FROM timed;
        DROP TABLE IF EXISTS records  -- a large file's text would otherwise be spilled to disk
    """)
    checks = CHECKS | dict(each for role, each in QUANTITY_CHECKS.items() if getattr(roles, role))
    if not roles.lat.sql.startswith("zone."):
        del checks[UNLISTED]
    usable = " AND ".join(checks.values())
    query = f"CREATE TABLE unusable AS SELECT line, user FROM parsed WHERE ({usable}) IS NOT TRUE"
    if ledger.one(query) != (0,):
        for reason, check in checks.items():
            ledger.drop(reason, f"({check}) IS NOT TRUE", table="parsed")
    if not ledger.has("FROM parsed"):
        rows.refuse(_nothing_usable(ledger, roles))
    timezones.localise(ledger, zone, trips=bool(roles.end_lat))
    # These are added after the sort, which even empty columns would slow down.
    for column in ("category TEXT", "occupied BOOLEAN"):
        ledger.db.execute(f"ALTER TABLE fixes ADD COLUMN IF NOT EXISTS {column}")


def _end_query(roles: Roles, rows: Table, prefix: str, time_text: str) -> str:
    """The query for one end of each row. If a role has no end column, both ends share one."""
    columns = {role: vars(roles).get(prefix + role, getattr(roles, role)) for role in SCHEMA}
    default_user = "line::TEXT" if roles.end_lat else f"'{SOLE_TRAVELLER}'"
    fields = {
        "user": roles.user.label if roles.user else default_user,
        "arrival": str(bool(prefix)),
        "time_text": time_text,
        # Adding zero turns -0.0 into 0.0, so that the two have one fingerprint.
        "lat": f"number({columns['lat'].sql}) + 0.0",
        "lon": f"number({columns['lon'].sql}) + 0.0",
        "column_offset": "NULL::DOUBLE" if roles.time else "0",
    }
    for role, column in columns.items():
        if column and (kind := SCHEMA[role]["type"]):
            typed = column.label if kind == "label" else f"{kind}({column.sql})"
            fields[SCHEMA[role]["saved_as"] or role] = typed
    if roles.split:
        mark = f"lower(trim({roles.split.sql}))"
        fields["held_out"] = f"(flag({mark}) OR {mark} IN {TEST_MARKS}) IS TRUE"
        fields["validation"] = f"({mark} IN {VALIDATION_MARKS}) IS TRUE"
    if roles.utc_offset:
        scale = timezones.minutes_per_unit(roles.utc_offset, roles.lon)
        fields["column_offset"] = f"number({roles.utc_offset.sql}) * {scale}"
    if weight := roles.count or roles.weight:
        fields["weight"] = quantity(weight)
    if roles.duration and roles.duration.looks_like(CLOCK):
        fields["duration_s"] = clock_seconds(roles.duration)
    elif roles.duration:
        unit_s = names.seconds_per_unit(roles.duration.name)
        fields["duration_s"] = f"{quantity(roles.duration)} * {unit_s}"
    listed = ", ".join(f"{sql} AS {name}" for name, sql in fields.items())
    # Use only this end's join: with both in each half of a union, DuckDB 2.0 confuses their
    # columns.
    return f"SELECT line, {listed} FROM {rows.sql} {rows.joins[prefix]}"


def _nothing_usable(ledger: Ledger, roles: Roles) -> str:
    worst = max(ledger.dropped, key=lambda entry: entry.rows)
    taken = ", ".join(
        f"{role} '{column.cells[0]}' (from {column.name})"
        for role, column in vars(roles).items()
        if column
    )
    return (
        f"No row is usable. The commonest fault is: {worst.reason}. One row has {taken}. "
        "Choose other columns, or write times like 2012-04-03 18:00 and positions in degrees."
    )
