"""Stay-point detection: reduce a dense GPS trace to stops, by distance and time thresholds."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from math import dist
from operator import itemgetter

import pyarrow as pa

from mobility_core.checkins.ledger import Ledger
from mobility_core.space.sphere import EARTH_RADIUS_KM, unit_vectors

BATCH_ROWS = 100_000

Fix = tuple[str, int, float, list[float]]  # user, line, seconds, and x, y, z in metres


def reduce_to_stops(ledger: Ledger, metres: float, minutes: float) -> None:
    """Keep one fix per stop, with the time of arrival and the position of its middle fix."""
    stops = [
        stop
        for _, trace in groupby(_fixes(ledger), itemgetter(0))
        for stop in _stops(trace, metres, 60 * minutes)
    ]
    first, middle = zip(*stops, strict=True)
    ledger.db.from_arrow(pa.table({"first": first, "middle": middle})).create("stops")
    ledger.db.execute("""
        UPDATE fixes SET lat = centre.lat, lon = centre.lon
        FROM stops JOIN fixes centre ON centre.line = middle WHERE fixes.line = first
    """)
    ledger.drop("fix on the move or within a stop", "line NOT IN (SELECT first FROM stops)")


def _fixes(ledger: Ledger) -> Iterator[Fix]:
    query = "SELECT user, line, epoch(time), lat, lon FROM fixes"
    for batch in ledger.db.sql(query).to_arrow_reader(BATCH_ROWS):
        user, line, seconds, lat, lon = batch.columns
        points = 1000 * EARTH_RADIUS_KM * unit_vectors(lat.to_numpy(), lon.to_numpy())
        columns = user.to_pylist(), line.to_pylist(), seconds.to_pylist(), points.tolist()
        yield from zip(*columns, strict=True)


def _stops(trace: Iterable[Fix], radius_m: float, least_s: float) -> Iterator[tuple[int, int]]:
    """The first and the middle line of each stop."""
    previous = None
    for run, stayed in _runs(trace, radius_m, least_s):
        _, middle, _, point = run[len(run) // 2]
        # If a run starts on the approach, one stop is split into two runs. Only the first is kept.
        if stayed and not (previous and dist(point, previous) <= radius_m):
            yield run[0][1], middle
        previous = point if stayed else None


def _runs(
    trace: Iterable[Fix], radius_m: float, least_s: float
) -> Iterator[tuple[list[Fix], bool]]:
    """Split a trace into runs of fixes near their first fix, and say whether each is a stay.

    The start and end of a recording count as stays, because people switch loggers on and off where
    they stop.
    """
    run: list[Fix] = []
    resumed = True  # whether the run begins a recording
    for fix in trace:
        if run and dist(fix[3], run[0][3]) > radius_m:
            yield run, resumed or fix[2] - run[0][2] >= least_s
            run, resumed = [], fix[2] - run[-1][2] >= least_s
        run.append(fix)
    yield run, True
