"""Remove rows that are readable but cannot be true. docs/input.md explains the thresholds."""

from mobility_core.checkins.ledger import DUPLICATE, LINES_PER_FILE, Ledger
from mobility_core.checkins.pool import Roles
from mobility_core.durations import DAY, HOUR, MINUTE
from mobility_core.errors import InputError
from mobility_core.space.sphere import EARTH_RADIUS_KM, KM_PER_DEGREE

CITY_RADIUS_KM = 200

NOISE_KM = 2  # the position error that any step is allowed
GROUND_KMH = 300
AIR_KMH = 1_200
SHORTEST_FLIGHT_HOURS = 0.25
FLIGHT_SLACK_HOURS = 1  # People check in at the gate after take-off, and before they land.

# An id is dropped if enough of its steps are jumps. With many jumps, a smaller share is enough.
DOMINATED = "jumps >= 10 AND share > 1 / 2 OR jumps >= 100 AND share > 1 / 3"
NEIGHBOURS = 3  # fixes on each side of a jump that its ends are compared with
JUMP_ROUNDS = 3


def define_steps(ledger: Ledger, roles: Roles) -> int:
    """Define the SQL macro `steps(table)`, and return the resolution of the times in seconds.

    `steps` compares each fix with the previous one of the same person, or of the same trip. The
    table must already be sorted, as `fixes` is, because sorting once is much faster than sorting in
    every query.
    """
    owner = "line" if roles.end_lat else "user"
    previous = ", ".join(
        f"if(follows, lag({name}) OVER (), NULL) AS {name}0"
        for name in ("line", "time", "lat", "lon", "occupied")
    )
    # Times rounded to the minute, hour or day understate a gap by up to that much.
    finer = "FROM fixes WHERE (epoch_ms(time) // 1000 + 60 * utc_offset_min::INT) % {} != 0"
    resolution_s = next((s for s in (DAY, HOUR, MINUTE) if not ledger.has(finer.format(s))), 1)
    if resolution_s == DAY and roles.time and not roles.duration:
        ledger.notes.append("The times are dates only: no time of day was read.")
    ledger.db.execute(f"""
        CREATE MACRO distance_km(lat1, lon1, lat2, lon2) AS {2 * EARTH_RADIUS_KM} * asin(sqrt(
            least(1, sin(radians(lat2 - lat1) / 2) ** 2
                     + cos(radians(lat1)) * cos(radians(lat2)) * sin(radians(lon2 - lon1) / 2) ** 2)
        ));
        -- The Manhattan distance in degrees is an upper bound, which spares most of the haversines.
        CREATE MACRO beyond(km, lat1, lon1, lat2, lon2) AS CASE
            WHEN (abs(lat2 - lat1) + abs(lon2 - lon1)) * {KM_PER_DEGREE}::DOUBLE > km
            THEN distance_km(lat1, lon1, lat2, lon2) > km ELSE false END;
        CREATE MACRO steps(source) AS TABLE
        WITH paired AS (
            SELECT *, {previous}
            FROM (SELECT *, lag({owner}) OVER () = {owner} AS follows FROM query_table(source))
        ), measured AS (
            SELECT *, coalesce(epoch(time) - epoch(time0), 0) / 3600 AS hours,
                   hours + {resolution_s} / 3600 AS longest,
                   longest >= {SHORTEST_FLIGHT_HOURS} AS could_fly,
                   longest + if(could_fly, {FLIGHT_SLACK_HOURS}, 0) AS airborne
            FROM paired
        )
        SELECT *,
            beyond({NOISE_KM} + {GROUND_KMH} * longest, lat0, lon0, lat, lon) AS too_fast_to_drive,
            beyond({NOISE_KM} + {AIR_KMH} * airborne, lat0, lon0, lat, lon) AS impossible
        FROM measured
    """)
    return resolution_s


def refuse_reused_ids(ledger: Ledger) -> None:
    """Refuse files that use the same ids for different people, as those of two cities may."""
    clashes, shared, earlier, later = ledger.one(f"""
        WITH spans AS (
            SELECT user, line // {LINES_PER_FILE} AS file, min(time) AS since, max(time) AS until,
                   arg_min(lat, line) AS lat, arg_min(lon, line) AS lon
            FROM fixes GROUP BY ALL
        ), pairs AS (
            SELECT file, lag(file) OVER w AS file0,
                   since < lag(until) OVER w AND until > lag(since) OVER w AND distance_km(
                       lat, lon, lag(lat) OVER w, lag(lon) OVER w) > {CITY_RADIUS_KM} AS clash
            FROM spans WINDOW w AS (PARTITION BY user ORDER BY file)
        )
        SELECT count(*) FILTER (clash), count(file0), arg_min(file0, file) FILTER (clash),
               min(file) FILTER (clash)
        FROM pairs
    """)
    if clashes >= 10 and clashes > shared / 2:
        raise InputError(
            f"{ledger.files[earlier]} and {ledger.files[later]} use the same ids in the same "
            "period but far apart, so probably for different people. Choose one table, or make "
            "the ids differ."
        )


def clean(ledger: Ledger, roles: Roles, resolution_s: int) -> None:
    """Drop duplicates, then ids that keep jumping, and then single impossible jumps."""
    if resolution_s < DAY:  # With dates alone, two equal rows may be two real visits.
        _drop_duplicates(ledger, roles, resolution_s)
    ledger.db.execute(f"""
        CREATE TABLE jumpers AS
        SELECT user, count_if(impossible OR too_fast_to_drive AND NOT could_fly) AS jumps,
               jumps / count(line0) AS share, {DOMINATED} AS dominated,
               bool_or(impossible) AS has_impossible
        FROM steps(fixes) GROUP BY user HAVING dominated OR has_impossible
    """)
    _drop_jumping_ids(ledger)
    if not roles.place:  # A venue's position is not a GPS error, so `links` only unlinks the step.
        _drop_jumps(ledger)


def _drop_duplicates(ledger: Ledger, roles: Roles, resolution_s: int) -> None:
    """Drop repeated rows. With whole hours, a repeat after a move is kept as a return visit."""
    same = ", ".join(["user, time, lat, lon, category, occupied", *roles.saved()])
    # Only adjacent rows with the same user and time need the full comparison.
    ledger.drop(
        DUPLICATE,
        f"""line IN (
            SELECT line FROM fixes
            SEMI JOIN (FROM steps('fixes') WHERE time = time0) USING (user, time)
            QUALIFY line > min(line) OVER (PARTITION BY {same}) AND ({resolution_s < HOUR}
                OR (lat, lon) = lag((lat, lon)) OVER (PARTITION BY user, time ORDER BY line))
        )""",
    )


def _drop_jumping_ids(ledger: Ledger) -> None:
    """Drop ids that jump back and forth, as shared ones do, but not those that travel onward."""
    if not ledger.has("FROM jumpers WHERE dominated"):
        return
    ledger.db.execute("""
        CREATE VIEW fast AS
        FROM fixes WHERE user IN (SELECT user FROM jumpers WHERE dominated)
        ORDER BY user, time, tie_order(line);
        UPDATE jumpers SET dominated = false WHERE user IN (
            SELECT user FROM (
                SELECT *, distance_km(lag(lat0) OVER (), lag(lon0) OVER (), lat, lon)
                          > 1.5 * distance_km(lat0, lon0, lat, lon) AND NOT impossible AS onward
                FROM steps(fast)
            ) GROUP BY user HAVING avg(onward::INT) FILTER (too_fast_to_drive) > 2 / 3
        )
    """)
    dominated = "SELECT user FROM jumpers WHERE dominated"
    ledger.drop("id dominated by impossible jumps", f"user IN ({dominated})")
    if ids := ledger.one(f"SELECT count(*) FROM ({dominated})")[0]:
        ledger.notes.append(
            f"Ids dropped because they keep jumping, as when vehicles share an id: {ids:,}."
        )


def _drop_jumps(ledger: Ledger) -> None:
    """Of the two ends of each impossible step, drop the one that is out of place.

    That is the end with another impossible step or, failing that, the end further from the fixes
    around them. A run of bad fixes loses its ends in each round.
    """
    db = ledger.db
    db.execute("""
        CREATE TABLE suspects AS
        FROM fixes WHERE user IN (SELECT user FROM jumpers) ORDER BY user, time, tie_order(line);
        CREATE TABLE blamed (line BIGINT)
    """)
    for _ in range(JUMP_ROUNDS):
        if not ledger.has("FROM suspects"):
            break
        db.execute(f"""
            CREATE OR REPLACE TABLE walk AS
            SELECT row_number() OVER () AS i, line, user, lat, lon, impossible
            FROM steps(suspects);

            INSERT INTO blamed
            WITH ends AS (
                SELECT jump, walk.*, count(*) OVER (PARTITION BY i) AS jumps
                FROM (SELECT i AS jump, unnest([i - 1, i]) AS i FROM walk WHERE impossible)
                JOIN walk USING (i)
            ), scored AS (
                SELECT jump, e.line, e.i, jumps,
                       round(sum(distance_km(e.lat, e.lon, n.lat, n.lon)), 3) AS km
                FROM ends e CROSS JOIN range(-1 - {NEIGHBOURS}, {NEIGHBOURS} + 1) AS around(shift)
                JOIN walk n ON n.i = jump + shift AND n.user = e.user
                GROUP BY ALL
            )
            SELECT DISTINCT arg_max(line, (jumps, km, i)) FROM scored GROUP BY jump;

            DELETE FROM suspects
            WHERE line IN (FROM blamed) OR user NOT IN (SELECT user FROM walk WHERE impossible)
        """)
    ledger.drop("impossible jump", "line IN (FROM blamed)")
