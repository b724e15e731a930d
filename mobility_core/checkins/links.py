"""Sort the fixes, and decide which consecutive pairs are transitions."""

from mobility_core.checkins.errors import AmbiguousError, Answer
from mobility_core.checkins.ledger import DUPLICATE, MALFORMED, NO_USER, Ledger
from mobility_core.checkins.options import Legs
from mobility_core.checkins.pool import Roles
from mobility_core.checkins.stops import reduce_to_stops
from mobility_core.checkins.table import Shape
from mobility_core.durations import DAY, HOUR

DENSE_GAP_S = 120
ORDER_SAMPLE_ROWS = 100_000  # enough to tell whether the newest rows come first

LEGS: dict[Legs, tuple[str, str]] = {
    "passenger": ("occupied0 AND NOT occupied", "Only passenger trips count"),
    "empty": ("occupied AND NOT occupied0", "Only empty runs count"),
    "both": ("occupied != occupied0", "Passenger trips and empty runs both count"),
}


def order_ties(ledger: Ledger, roles: Roles, resolution_s: int) -> None:
    """Define the SQL macro `tie_order(line)`, which sorts rows that have the same time."""
    newest_first = ledger.options.newest_first
    if newest_first is None and resolution_s > 1 and _descends_with_ties(ledger):
        # A log sorted by descending date keeps the order within a day, but a reversed log does not.
        if resolution_s >= HOUR:
            period = "day" if resolution_s == DAY else "hour"
            raise AmbiguousError(
                f"The newest {period}s come first, and the times do not show the order of a "
                f"person's rows within one {period}. Which order are those rows in?",
                [
                    Answer("oldest first, as they stand", {"newest_first": False}),
                    Answer("newest first, so reverse them", {"newest_first": True}),
                ],
            )
        newest_first = True
    ledger.db.execute(f"CREATE MACRO tie_order(line) AS {'-' if newest_first else ''}line")
    if newest_first:
        ledger.notes.append("The newest rows come first, so rows of one time were reversed too.")
        if not roles.end_lat:
            ledger.db.execute(
                "CREATE OR REPLACE TABLE fixes AS FROM fixes ORDER BY user, time, -line"
            )


def _descends_with_ties(ledger: Ledger) -> bool:
    """Whether people's newest rows come first, and somebody has different rows at one time."""
    query = f"""
        SELECT avg(is_above::INT) >= 0.9 AND bool_or(tied) FROM (
            SELECT count(DISTINCT (lat, lon, occupied, category)) > 1 AS tied,
                   max(line) < lag(min(line)) OVER (PARTITION BY user ORDER BY time) AS is_above
            FROM (FROM fixes WHERE NOT arrival LIMIT {ORDER_SAMPLE_ROWS}) GROUP BY user, time)
    """
    return bool(ledger.one(query)[0])


def remember_events(ledger: Ledger) -> None:
    """Keep the taxi events before cleaning, so that legs that lose one can be found later."""
    ledger.db.execute(
        "CREATE TABLE events AS SELECT line, user, time FROM fixes WHERE occupied IS NOT NULL"
    )


def link(ledger: Ledger, roles: Roles) -> Shape:
    """Make `checkins` from `fixes`, reducing a trace to its pick-ups and drop-offs or its stops."""
    options = ledger.options
    _make_checkins(ledger, roles)
    steps, short_gaps, flip_rate = ledger.one(f"""
        SELECT count(*) FILTER (gap_s > 0), count(*) FILTER (gap_s > 0 AND gap_s <= {DENSE_GAP_S}),
               {"avg((occupied != occupied0)::INT)" if roles.occupied else 0}
        FROM checkins
    """)
    dense = steps >= 20 and short_gaps > steps / 2
    # An unnamed column of 0 and 1 could be anything, unless it behaves as a taxi's flag does.
    guessed = roles.occupied and not (roles.occupied.named or options.occupied)
    shape: Shape = "check-ins"
    is_taxi = flip_rate and (not guessed or flip_rate >= 0.9 or (dense and flip_rate < 0.3))
    if is_taxi and not options.stops:
        shape = "taxi"
        # Pick-ups and drop-offs alternate. In a trace the flag holds for many rows at a time.
        if flip_rate < 0.5:
            _reduce_to_changes(ledger)
            _make_checkins(ledger, roles)
        else:
            _unlink_across_dropped_events(ledger)
        _keep_legs(ledger)
    elif options.stops or (dense and options.stops is None):
        shape = "trace"
        if roles.accuracy:
            poor = f"greatest({options.stop_metres}, (SELECT 3 * median(abs(accuracy)) FROM fixes))"
            ledger.drop("fix too inaccurate to place a stop", f"accuracy > {poor}")
        reduce_to_stops(ledger, options.stop_metres, options.stop_minutes)
        _make_checkins(ledger, roles)
        ledger.notes.append(
            f"Read as a dense GPS trace, and reduced to stops: stays of {options.stop_minutes:g} "
            f"minutes or more within {options.stop_metres:g} m, and the ends of each recording."
        )
    elif dense:
        ledger.notes.append(
            "This is a dense GPS trace, kept fix by fix. Its transitions are steps along a route, "
            "not trips between stops."
        )
    if shape != "taxi":
        if roles.occupied and not guessed and not flip_rate:
            ledger.notes.append("The occupied flag was not used: it never changes.")
        roles.occupied = None
    _note_long_steps(ledger)
    return shape


def _make_checkins(ledger: Ledger, roles: Roles) -> None:
    """Make `checkins` from `fixes`, linking each row to the previous one of the same person."""
    taxi = "line, line0, occupied, occupied0," if roles.occupied else ""
    ledger.db.execute(f"""
        CREATE OR REPLACE TABLE checkins AS
        SELECT user, in_utc(time) AS time, lat, lon, utc_offset_min, category,
               line0 IS NOT NULL AND NOT (impossible AND {ledger.options.clean}) AS linked,
               {taxi} impossible, (hours * 3600)::FLOAT AS gap_s,
               too_fast_to_drive AND could_fly AND NOT impossible AS flight,
               {", ".join(roles.saved())}
        FROM steps(fixes)
    """)


def _note_long_steps(ledger: Ledger) -> None:
    flights, cut = ledger.one(
        "SELECT count_if(flight), count_if(impossible AND NOT linked) FROM checkins"
    )
    if flights:
        ledger.notes.append(f"Flights kept (moves too fast for the ground): {flights:,}.")
    if cut:
        ledger.notes.append(f"Impossible jumps left in, but not taken as transitions: {cut:,}.")


def _reduce_to_changes(ledger: Ledger) -> None:
    """Keep only the fixes at which the occupied flag changes: the pick-ups and drop-offs."""
    ledger.drop(
        "fix between changes of the occupied flag",
        """line NOT IN (SELECT line FROM fixes QUALIFY occupied != lag(occupied IGNORE NULLS)
                        OVER (PARTITION BY user ORDER BY time, tie_order(line)))""",
    )
    ledger.notes.append("Read as a taxi trace, and reduced to the changes of its occupied flag.")


def _unlink_across_dropped_events(ledger: Ledger) -> None:
    """Unlink each leg that has a dropped event inside it, since its ends belong to two trips.

    An unreadable row has no time, so its position in the file is used instead.
    """
    ledger.db.execute(f"""
        UPDATE checkins SET linked = false
        WHERE (line0, line) NOT IN (
               SELECT (lag(line, 1, 0) OVER (PARTITION BY user ORDER BY time, tie_order(line)),
                       line)
               FROM events ANTI JOIN (FROM dropped WHERE reason = '{DUPLICATE}') USING (line))
           OR line IN (
               SELECT leg.line FROM checkins leg ASOF JOIN unusable u
                   ON u.user = leg.user AND u.line >= least(leg.line0, leg.line)
               WHERE u.line <= greatest(leg.line0, leg.line))
           OR least(line0, line) + 1 IN (
               SELECT line FROM dropped WHERE reason IN ('{MALFORMED}', '{NO_USER}'))
    """)


def _keep_legs(ledger: Ledger) -> None:
    chosen, note = LEGS[ledger.options.legs]
    ledger.db.execute(f"UPDATE checkins SET linked = false WHERE ({chosen}) IS NOT TRUE")
    (count,) = ledger.one("SELECT count_if(linked) FROM checkins")
    ledger.notes.append(f"Rows are pick-ups and drop-offs. {note} as transitions: {count:,}.")
