"""Choosing a grid for a set of check-ins."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats
from mobility_core.checkins import CheckIns
from mobility_core.space.grids import EqualAreaGrid
from mobility_core.space.sphere import Bounds

CELL_SIZES_KM = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 25.0, 50.0, 100.0, 200.0, 400.0)
COMFORTABLE_CELLS = 5_000
MOST_CELLS = 25_000


def equal_area_grid(checkins: CheckIns, cell_km: float) -> EqualAreaGrid:
    """Cells line up in columns where that changes no cell's width by more than a tenth."""
    bounds = checkins.bounds
    # A whole degree, so that files of the same city share their cells.
    middle = float(round(bounds.centre[0]))
    widths = np.cos(np.radians([bounds.south, bounds.north])) / np.cos(np.radians(middle))
    return EqualAreaGrid(cell_km, middle if np.abs(widths - 1).max() < 0.1 else None)


def suggest_cell_km(checkins: CheckIns) -> float:
    """About 100 cells across the bulk of the data, or fewer if they would be too thinly filled."""
    lat, lon = next(_points(checkins, sample=200_000))
    bounds = checkins.bounds  # which leave out a city file's few far points
    near = bounds.holds(lat, lon)
    lat, lon = (lat[near], lon[near]) if near.any() else (lat, lon)
    # Measured from the median meridian, so that the antimeridian cannot split the data.
    turn = (lon - np.median(lon) + 180) % 360 - 180
    (south, north), (west, east) = np.quantile([lat, turn], [0.005, 0.995], axis=1).T
    finest_km = Bounds(south, west, north, east).extent_km / 100
    most = np.clip(checkins.n_points // 10, 100, COMFORTABLE_CELLS)
    sizes = (km for km in CELL_SIZES_KM if km >= finest_km and _fills_at_most(checkins, km, most))
    return next(sizes, CELL_SIZES_KM[-1])


def _fills_at_most(checkins: CheckIns, cell_km: float, n_cells: int) -> bool:
    grid, keys = equal_area_grid(checkins, cell_km), np.empty(0, np.int64)
    for lat, lon in _points(checkins):
        if len(keys := pd.unique(np.r_[keys, grid.locate(lat, lon)])) > n_cells:
            return False
    return True


def _points(checkins: CheckIns, sample: int | None = None) -> Iterator[Floats]:
    """Batches of (lat, lon); with `sample`, a single one of about that many, evenly spaced."""
    batches = (np.array([each["lat"], each["lon"]]) for each in checkins.batches(["lat", "lon"]))
    if sample is None:
        yield from batches
    else:
        step = checkins.n_points // sample + 1
        yield np.hstack([batch[:, ::step].copy() for batch in batches])
