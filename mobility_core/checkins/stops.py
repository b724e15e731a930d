"""A dense GPS trace to the places where it stayed, by a distance and a time threshold."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from math import dist
from operator import itemgetter

import pyarrow as pa

from mobility_core.checkins.ledger import Ledger
from mobility_core.space.sphere import EARTH_RADIUS_KM, unit_vectors

BATCH_ROWS = 100_000

Fix = tuple[str, int, float, list[float]]
USER, LINE, SECONDS, POINT = range(4)  # the fields of a fix; its point is x, y and z in metres


def reduce_to_stops(ledger: Ledger, metres: float, minutes: float) -> None:
    """Keep one fix per stop: the arrival, moved to the position of the stop's middle fix."""
    stops = [
        stop
        for _, trace in groupby(_fixes(ledger), itemgetter(USER))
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
        # A run that began on the way in ends part-way through the stop, and the next goes on.
        if stayed and not (previous and dist(point, previous) <= radius_m):
            yield run[0][LINE], middle
        previous = point if stayed else None


def _runs(
    trace: Iterable[Fix], radius_m: float, least_s: float
) -> Iterator[tuple[list[Fix], bool]]:
    """Runs of fixes near their first, and whether each is a stay.

    People switch loggers on and off where they stop, so the ends of a recording count too.
    """
    run: list[Fix] = []
    resumed = True  # whether the run begins a recording
    for fix in trace:
        if run and dist(fix[POINT], run[0][POINT]) > radius_m:
            yield run, resumed or fix[SECONDS] - run[0][SECONDS] >= least_s
            run, resumed = [], fix[SECONDS] - run[-1][SECONDS] >= least_s
        run.append(fix)
    yield run, True
