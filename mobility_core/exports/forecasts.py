"""Forecasts that may leave the program, since they start from flows that may."""

from typing import IO

import numpy as np

from mobility_core.analysis.forecasts import Baseline, Forecast
from mobility_core.dataset.cell_counts import WELL_OBSERVED
from mobility_core.errors import InputError
from mobility_core.exports import disclosure
from mobility_core.exports.disclosure import MOST_RARE_TRIPS
from mobility_core.exports.flows import Flows
from mobility_core.exports.omx import write_omx
from mobility_core.exports.sharing import FEW
from mobility_core.exports.spreadsheets import as_text, to_csv
from mobility_core.flows.balancing import balancing_factors

MOST_PLACES = 6000  # several tables of all their pairs are held in memory
MOST_ROUNDS = 500  # of balancing, each of which passes over such a table twice


def baseline_of(flows: Flows) -> Baseline:
    """Today's trips as `disclosure` releases them, scaled to each place's counted arrivals.

    A model only shares out each place's departures, and the guard then spreads its rare pairs, so
    neither keeps the arrivals. A forecast uses nothing else of the data.
    """
    places, domain = flows.places, flows.model.domain
    if not 2 <= len(places) <= MOST_PLACES:
        raise InputError(
            f"A scenario needs 2 to {MOST_PLACES:,} places that can be named, and here are "
            f"{len(flows.released.cells):,}. Use larger zones."
        )
    cells, departures = places.index.to_numpy(), places["departures"].to_numpy()
    trips = np.vstack([rows for _, rows in flows.rows()]) * departures[:, None]
    if (counted := domain.cell_counts.arrivals) is None:
        note = "Arrivals are the model's own, and may differ from a count."
        return Baseline(domain, cells, trips, [*flows.released.notes, note])

    arrivals = counted if flows.everything else disclosure.arrivals(counted, domain, cells)
    a, b = balancing_factors(trips, departures, arrivals, most_rounds=MOST_ROUNDS)
    trips *= a[:, None] * b
    note = "Departures and arrivals are as counted"
    if (missed := np.abs(trips.sum(axis=0) - arrivals).sum() / 2 / trips.sum()) > 1e-4:
        note += f", to within {missed:.2%} of the trips"
    if not flows.everything and (arrivals < WELL_OBSERVED).any():
        note += f". Places that {FEW} reached share theirs equally, and the busiest "
        note += f"place may lend them up to {MOST_RARE_TRIPS}"
    return Baseline(domain, cells, trips, [*flows.released.notes, f"{note}."])


def write_trips_csv(forecast: Forecast, file: IO[bytes]) -> None:
    """The trips after the scenario: a row per origin, and a column per destination."""
    matrix = forecast.matrix.set_axis(as_text(forecast.places["cell"]), axis=1)
    file.write(to_csv(matrix.reset_index(allow_duplicates=True)))


def write_trips_omx(forecast: Forecast, file: IO[bytes]) -> None:
    """Two matrices of trips, `before` and `after`."""
    tables = {"before": forecast.before, "after": forecast.after}
    runs = {name: [(slice(None), trips)] for name, trips in tables.items()}
    write_omx(forecast.places["cell"], runs, file)


WRITERS = {".csv": write_trips_csv, ".omx": write_trips_omx}
