"""The engine against other tools, against plain code, and against the least that the work takes."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
import trackintel
from spint.gravity import Production
from threadpoolctl import threadpool_limits

import mobility_core as mc
from benchmarks.speed import plain
from benchmarks.speed.clock import Row, against, command, seconds
from benchmarks.speed.simulate import TWO_MILLION
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.likelihood import Likelihood

TRACKINTEL_NAMES = {"user": "user_id", "time": "tracked_at", "lat": "latitude", "lon": "longitude"}


def latent_factors(nyc: Path) -> Iterator[Row]:
    checkins = mc.read_checkins(nyc, mc.ReadOptions(clean=False))
    data = mc.Dataset(checkins, grid=(100, 100), time_bins=23)
    size = f"{len(data.cells):,} cells, {len(data.domain.intervals)} time bins"
    square = np.random.default_rng(0).normal(size=(len(data.cells),) * 2).astype(np.float32)
    out = np.zeros_like(square)
    exp_s, floor = seconds(lambda: np.exp(square, out=out), 9), "a float32 exp over cells × cells"

    yield against(f"Affinity loss and gradient, {size}", _loss_seconds(data), floor, exp_s)

    def fit_all() -> None:
        mc.MODELS["latent"].create().fit(data)
        mc.MODELS["cluster"].create().fit(data)  # which fits `affinity` first

    yield against("`latent`, `affinity` and `cluster` on those", seconds(fit_all), floor, exp_s)

    data = _with_cells(data, 1500)
    factors, moves = _any_factors(data), data.transitions()
    direct_s = seconds(lambda: plain.affinity_loss(factors, data.domain, moves), 3)
    work = f"Affinity loss and gradient, {len(data.cells):,} cells"
    yield against(work, _loss_seconds(data), "the equations' direct form", direct_s)


def gravity(nyc: Path) -> Iterator[Row]:
    """Our time includes counting the flows and measuring distances. spint is handed both."""
    data = _with_cells(mc.Dataset(mc.read_checkins(nyc)), 1000)
    moves, n_cells = data.transitions(), len(data.cells)
    flows = np.zeros((n_cells, n_cells), int)
    np.add.at(flows, (moves.origin, moves.destination), moves.count.astype(int))
    np.fill_diagonal(flows, 0)
    i, j = np.nonzero(~np.eye(n_cells, dtype=bool) & flows.any(axis=1, keepdims=True))
    table = flows[i, j], i, flows.sum(axis=0)[j] + 0.5, data.cells.distance_km(i, j)
    ours_s = seconds(lambda: mc.MODELS["gravity"].create().fit(data), 3)
    spint_s = seconds(lambda: Production(*table, "pow"))
    yield against(f"Fit `gravity`, {n_cells:,} cells", ours_s, "spint", spint_s)


def networks(nyc: Path) -> Iterator[Row]:
    data = mc.Dataset(mc.read_checkins(nyc, mc.ReadOptions(clean=False)), protocol="mssrm-paper")
    # The last fifth of the steps is a short run of its own, so this makes two whole epochs.
    model = mc.MODELS["mssrm"].create(max_steps=150).fit(data)
    epoch_s, plain_s = model.learned()["epoch_seconds_"], seconds(plain.epoch(model, data))
    other = "a plain loop over padded batches of 32"
    yield against("An `mssrm` epoch on `mssrm-paper`", epoch_s, other, plain_s)


def reader(folder: Path) -> Iterator[Row]:
    path = TWO_MILLION.file(folder)
    ours_s = seconds(lambda: mc.read_checkins(path), 3)
    peer_s = seconds(
        lambda: trackintel.read_positionfixes_csv(
            path, columns=TRACKINTEL_NAMES, index_col=None, crs=4326
        ),
        3,
    )
    work = "2 million simulated rows, CSV to a validated table"
    yield against(work, ours_s, "trackintel's reader", peer_s)
    bare_s = seconds(
        lambda: duckdb.execute("CREATE OR REPLACE TABLE t AS FROM read_csv(?)", [str(path)]), 3
    )
    yield against("The same", ours_s, "DuckDB's `read_csv` alone", bare_s)


def help_text(folder: Path) -> Iterator[Row]:
    ours_s = seconds(lambda: command(folder, "--help"), 9)
    pandas_s = seconds(lambda: subprocess.check_call([sys.executable, "-c", "import pandas"]), 9)
    yield against("`mobility --help`", ours_s, "Python importing pandas", pandas_s)


def _with_cells(data: mc.Dataset, n_cells: int) -> mc.Dataset:
    """On the coarsest square grid in which that many cells are occupied."""
    grids = (replace(data, grid=(side, side)) for side in range(int(n_cells**0.5), 1000))
    return next(each for each in grids if len(each.cells) >= n_cells)


def _any_factors(data: mc.Dataset) -> Factors:
    n_cells, rho = len(data.cells), (1, len(data.domain.intervals), len(data.domain.rings))
    shapes = rho, (n_cells,), (n_cells, 4), (n_cells, 4), (n_cells,)
    return Factors(*(np.random.default_rng(0).normal(0, 0.5, shape) for shape in shapes))


def _loss_seconds(data: mc.Dataset) -> float:
    likelihood, factors = Likelihood(data.domain, data.transitions()), _any_factors(data)
    tally = likelihood.tally()
    with threadpool_limits(1, "blas"):  # as in a fit
        return seconds(lambda: likelihood.loss(factors, tally), 9)
