"""A planner's job from files to OMX: calibrate on counts and costs, and forecast new costs.

As a module, it does the job in AequilibraE, on the files in the folder that it is given.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import openmatrix
import pandas as pd

from benchmarks.speed.clock import Row, against, command

TRIPS_PER_ZONE = 700  # which gives 3,000 zones about 1.3 million pairs
SIDE_KM, KM_PER_DEGREE = 80, 111.2


def job(folder: Path, n_zones: int) -> Iterator[Row]:
    """Each run is in new processes and an empty workspace."""
    from mobility_core.storage import Scratch  # not above, where it would count against the peer

    files = write_files(folder / f"planner-{n_zones}", n_zones)
    ours, gigabytes, peers = [], [], []
    for scratch in (Scratch() for _ in range(3)):
        model, out = scratch.path / "model.npz", scratch.path / "after.omx"
        given = [files / "trips.csv", "--zones", files / "zones.csv", "--costs", files / "now.omx"]
        steps = [
            command(scratch.path, "fit", *given, "--model", "gravity", "--out", model),
            command(scratch.path, "scenario", model, "--costs", files / "later.omx", "--out", out),
        ]
        ours.append(sum(each.seconds for each in steps))
        gigabytes.append(max(each.gigabytes for each in steps))
        peers.append(command(scratch.path, files, scratch.path / "peer.omx", module=__name__))
    work = f"A planner's job on {n_zones:,} zones, in {max(gigabytes):.1f} GB"
    yield against(work, median(ours), "AequilibraE", median(each.seconds for each in peers))


def write_files(folder: Path, n_zones: int) -> Path:
    """Simulated commutes, and their minutes before and after a quicker way across the middle."""
    if (folder / "trips.csv").exists():
        return folder
    folder.mkdir(exist_ok=True)
    random, ids = np.random.default_rng(0), np.arange(1, n_zones + 1)
    x, y = random.triangular(-SIDE_KM / 2, 0, SIDE_KM / 2, (2, n_zones))
    zones = pd.DataFrame({"zone": ids, "lat": 5 + y / KM_PER_DEGREE, "lon": 20 + x / KM_PER_DEGREE})
    zones.round(5).to_csv(folder / "zones.csv", index=False)

    minutes = (2 + 1.5 * np.hypot(x[:, None] - x, y[:, None] - y)).astype(np.float32)
    quicker = np.where(x[:, None] * x < 0, 0.8 * minutes, minutes)
    for name, matrix in (("now", minutes), ("later", quicker)):
        with openmatrix.open_file(str(folder / f"{name}.omx"), "w") as file:
            file["minutes"] = matrix
            file.create_mapping("zone", ids)

    pull = random.lognormal(size=n_zones) * np.exp(-0.08 * minutes)
    trips = random.poisson(TRIPS_PER_ZONE * pull / pull.sum(axis=1, keepdims=True))
    i, j = np.nonzero(trips)
    pairs = pd.DataFrame({"origin": ids[i], "destination": ids[j], "trips": trips[i, j]})
    pairs.to_csv(folder / "trips.csv", index=False)
    return folder


def in_aequilibrae(files: Path, out: Path) -> None:
    from aequilibrae.distribution import GravityApplication, GravityCalibration
    from aequilibrae.matrix import AequilibraeMatrix

    now = AequilibraeMatrix.from_omx(files / "now.omx", index_name="zone")
    later = AequilibraeMatrix.from_omx(files / "later.omx", index_name="zone")
    pairs, zones = pd.read_csv(files / "trips.csv"), pd.Index(now.index)
    trips = np.zeros((len(zones), len(zones)))
    trips[tuple(zones.get_indexer(pairs[end]) for end in ("origin", "destination"))] = pairs.trips
    counted = AequilibraeMatrix(index=now.index, index_name=now.index_name)
    counted["trips"] = trips

    fit = GravityCalibration(matrix=counted, impedance=now, function="expo")
    fit.calibrate()
    totals = {"vectors": fit.vectors, "row_field": "rows", "column_field": "columns"}
    forecast = GravityApplication(impedance=later, model=fit.model, **totals)
    forecast.apply()
    forecast.output.save_as_omx(out)


if __name__ == "__main__":
    in_aequilibrae(*map(Path, sys.argv[1:]))
