"""How time and memory grow with the rows and the cells."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import mobility_core as mc
from benchmarks.speed import features
from benchmarks.speed.clock import Row, command, seconds, spell
from benchmarks.speed.simulate import GOWALLA, MANY_CELLS, Shape
from mobility_core.storage import Scratch

# Each at a tenth of its size and in full, on the same 1 km cells.
GROWING = {
    "More people": (Shape(10_000, 100, 2_000), Shape(100_000, 1000, 2_000)),
    "One person": (Shape(10_000, 1, 2_000), Shape(100_000, 1, 2_000)),
}
NETWORK_STEPS = 10  # a full fit stops at `max_steps` too, however many rows there are


def memory(folder: Path) -> Iterator[Row]:
    """Each from the file, in a fresh process and an empty workspace."""
    runs = {
        "50 million check-ins by 250,000 people": (Shape(50_000_000, 250_000, 400_000), []),
        "6.4 million by 107,000 people, worldwide": (GOWALLA, []),
        "300,000 in 20,000 cells": (MANY_CELLS, ["--cell-km", "0.25"]),
    }
    for name, (shape, cells) in runs.items():
        scratch = Scratch()
        out = scratch.path / "model.npz"
        cost = command(
            scratch.path, "fit", shape.file(folder), "--model=cluster", "--out", out, *cells
        )
        yield {
            "Simulated file": name,
            "Cells": f"{len(mc.load_model(out).domain.cells):,}",
            "Time": spell(cost.seconds),
            "Peak memory": f"{cost.gigabytes:.1f} GB",
        }


def growth(folder: Path) -> pd.DataFrame:
    columns = {}
    for name, shapes in GROWING.items():
        small, large = (_all_seconds(shape.file(folder)) for shape in shapes)
        columns[name] = {work: f"×{large[work] / small[work]:.1f}" for work in small}
    return pd.DataFrame(columns).rename_axis("Work").reset_index()


def _all_seconds(path: Path) -> dict[str, float]:
    """To fit and score each model, and to run each command."""
    data = mc.Dataset(mc.read_checkins(path), cell_km=1, protocol="future")

    def fit_and_score(entry: mc.models.Entry) -> float:
        settings = {"max_steps": NETWORK_STEPS} if entry.family in ("network", "fusion") else {}
        model, repeats = entry.create(**settings), 3 if entry.family == "counts" else 1
        return seconds(lambda: mc.evaluate(model.fit(data), data), repeats)

    models = {f"`{name}`": fit_and_score(entry) for name, entry in mc.MODELS.items()}
    commands = features.command_seconds(path, "--cell-km", "1")
    return models | {f"`mobility {name}`": each for name, each in commands.items()}
