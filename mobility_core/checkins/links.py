"""Put the fixes in order, and decide which pairs of neighbours are transitions."""

from mobility_core.checkins.ledger import DUPLICATE, MALFORMED, NO_USER, Ledger
from mobility_core.checkins.options import Legs, ReadOptions

DENSE_GAP_S = 120

LEGS: dict[Legs, tuple[str, str]] = {
    "passenger": ("occupied0 AND NOT occupied", "Only passenger trips count"),
    "empty": ("occupied AND NOT occupied0", "Only empty runs count"),
    "both": ("occupied != occupied0", "Passenger trips and empty runs both count"),
}


def remember_events(ledger: Ledger) -> None:
    """Note where the flagged rows were, so that the holes that cleaning leaves can be found."""
    ledger.db.execute(
        "CREATE TABLE events AS SELECT line, user, time FROM fixes WHERE occupied IS NOT NULL"
    )


def link(ledger: Ledger, options: ReadOptions) -> None:
    """Make `checkins` from `fixes`."""
    ledger.db.execute(f"""
        CREATE TABLE checkins AS
        SELECT user, time::TIMESTAMPTZ AS time, lat, lon, utc_offset_min, category,
               line0 IS NOT NULL AND NOT (impossible AND {options.clean}) AS linked,
               line, line0, occupied, occupied0, impossible,
               too_fast_to_drive AND could_fly AND NOT impossible AS flight,
               hours * 3600 <= {DENSE_GAP_S} AS brief
        FROM steps(fixes) ORDER BY user, time, line
    """)
    steps, flights, cut, brief, flips = ledger.one("""
        SELECT count(*), count_if(flight), count_if(NOT linked), count_if(brief),
               avg((occupied != occupied0)::INT)
        FROM checkins WHERE line0 IS NOT NULL
    """)
    if flights:
        ledger.notes.append(f"Flights kept (moves too fast for the ground): {flights:,}.")
    if cut:
        ledger.notes.append(f"Impossible jumps left in, but not taken as transitions: {cut:,}.")
    # Pick-ups and drop-offs alternate. In a trace the flag holds for many rows at a time.
    if flips is not None and flips >= 0.5:
        _keep_legs(ledger, options.legs)
        return
    if flips is not None:
        ledger.notes.append("The occupied flag was not used: rows are not pick-ups and drop-offs.")
    if steps >= 20 and brief > steps / 2:
        ledger.notes.append(
            "This is a dense GPS trace: most fixes are at most two minutes apart. "
            "Its transitions are steps along a route, not trips between stops."
        )


def _keep_legs(ledger: Ledger, legs: Legs) -> None:
    """Unlink the other legs, and any with a dropped event inside: its ends are of two trips.

    A row that could not be read has no time, so its place in the file stands in for one.
    """
    chosen, note = LEGS[legs]
    ledger.db.execute(f"""
        UPDATE checkins SET linked = false
        WHERE ({chosen}) IS NOT TRUE
           OR (line0, line) NOT IN (
               SELECT (coalesce(lag(line) OVER (PARTITION BY user ORDER BY time, line), 0), line)
               FROM events ANTI JOIN (FROM dropped WHERE reason = '{DUPLICATE}') USING (line))
           OR EXISTS (
               FROM unusable u WHERE u.user = checkins.user
               AND u.line BETWEEN least(line0, checkins.line) AND greatest(line0, checkins.line))
           OR least(line0, line) + 1 IN (
               SELECT line FROM dropped WHERE reason IN ('{MALFORMED}', '{NO_USER}'))
    """)
    (count,) = ledger.one("SELECT count_if(linked) FROM checkins")
    ledger.notes.append(f"Rows are pick-ups and drop-offs. {note} as transitions: {count:,}.")
