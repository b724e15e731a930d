"""How well two halves of a file's people agree on its regions.

python -m benchmarks.regions FILE [--cell-km X] [--splits 10]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score  # type: ignore[import-untyped]

import mobility_core as mc


def agreement(data: mc.Dataset, seed: int) -> dict[str, float]:
    """Each half is a data set of its own, which chooses its own number of regions."""
    rows = data.checkins.to_frame()[["user", "time", "lat", "lon"]]
    users = np.random.default_rng(seed).permutation(rows["user"].unique())
    in_first = rows["user"].isin(users[: len(users) // 2])
    cell_km = data.cell_km or float(f"{data.cells.size_km:.1g}")
    halves = [
        mc.regions(mc.Dataset(mc.read_checkins(half), cell_km=cell_km))
        for half in (rows[in_first], rows[~in_first])
    ]
    first, second = (
        each.of_cell[each.data.cells.snap(data.cells.lat, data.cells.lon)] for each in halves
    )
    by_checkin = np.repeat(range(len(data.cells)), mc.analysis.popularity(data)["checkins"])
    return {
        "regions in one": len(halves[0]),
        "in the other": len(halves[1]),
        "ARI over cells": adjusted_rand_score(first, second),
        "over check-ins": adjusted_rand_score(first[by_checkin], second[by_checkin]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--cell-km", type=float)
    parser.add_argument("--splits", type=int, default=10)
    arguments = parser.parse_args()
    data = mc.Dataset(mc.read_checkins(arguments.file), cell_km=arguments.cell_km)
    table = pd.DataFrame([agreement(data, 200 + seed) for seed in range(arguments.splits)])
    print(table.agg(["mean", "min", "max"]).round(2).to_string())


if __name__ == "__main__":
    main()
