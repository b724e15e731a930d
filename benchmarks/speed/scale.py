"""How time and memory grow with the rows and the cells."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import mobility_core as mc
from benchmarks.speed import features, trial
from benchmarks.speed.clock import Cost, Row, against, command, seconds, spell
from benchmarks.speed.simulate import MANY_CELLS, SMALL_CELL_KM, Shape
from mobility_core.storage import Scratch

# Each at a tenth of its size and in full, on the same 1 km cells.
GROWING = {
    "More people": (Shape(10_000, 100, 2_000), Shape(100_000, 1000, 2_000)),
    "One person": (Shape(10_000, 1, 2_000), Shape(100_000, 1, 2_000)),
}
MANY_ROWS = Shape(5_000_000, 25_000, 400_000), Shape(50_000_000, 250_000, 400_000)
ON_MANY_CELLS = [
    *("markov", "personal-mix", "gravity", "regularized-histogram"),
    *("latent", "cluster", "mssrm", "fusion"),
]


def memory(folder: Path) -> Iterator[Row]:
    """Each from the file, in a fresh process and an empty workspace."""
    scratch = Scratch()
    for shape in MANY_ROWS:
        file = shape.file(folder)
        size, out = f"{shape.rows // 10**6} million rows", scratch.path / "model.npz"
        cost = command(scratch.path, "fit", file, "--model=cluster", "--out", out)
        n_cells = len(mc.load_model(out).domain.cells)
        yield _row(f"`mobility fit` of `cluster`: {size}, {n_cells:,} cells", cost)

    file = MANY_CELLS.file(folder)
    n_cells = len(mc.Dataset(mc.read_checkins(file), cell_km=SMALL_CELL_KM).cells)
    for name in ON_MANY_CELLS:
        cost = command(scratch.path, name, file, SMALL_CELL_KM, module=trial.__name__)
        yield _row(f"Fit and score `{name}`: 300,000 rows, {n_cells:,} cells", cost)


def inspect(folder: Path) -> Iterator[Row]:
    scratch = Scratch()
    small, large = (command(scratch.path, "inspect", shape.file(folder)) for shape in MANY_ROWS)
    work = f"`mobility inspect`, 50 million rows, in {large.gigabytes:.1f} GB"
    yield against(work, large.seconds, "5 million rows", small.seconds)


def _row(work: str, cost: Cost) -> Row:
    return {"Work": work, "Time": spell(cost.seconds), "Peak memory": f"{cost.gigabytes:.1f} GB"}


def growth(folder: Path) -> pd.DataFrame:
    columns = {}
    warm_up = mc.Dataset(mc.read_checkins(Shape(500, 5).file(folder)), protocol="future")
    trial.fit_and_score("lstm", warm_up)  # or torch's start would flatter the first network
    for name, shapes in GROWING.items():
        small, large = (_all_seconds(shape.file(folder)) for shape in shapes)
        columns[name] = {work: f"×{large[work] / small[work]:.1f}" for work in small}
    return pd.DataFrame(columns).rename_axis("Work").reset_index()


def _all_seconds(path: Path) -> dict[str, float]:
    """To fit and score each model, and to run each command."""
    data = mc.Dataset(mc.read_checkins(path), cell_km=1, protocol="future")

    models = {
        f"`{name}`": seconds(
            partial(trial.fit_and_score, name, data), 3 if entry.family == "counts" else 1
        )
        for name, entry in mc.MODELS.items()
        if data.has(entry.needs)
    }
    commands = features.command_seconds(path, "--cell-km", "1")
    return models | {f"`mobility {name}`": each for name, each in commands.items()}
