"""What protection does to counted flows, and how near they then are to other people's.

python -m benchmarks.protection NYC_FILE GOWALLA_FILE TOKYO_FILE
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

import mobility_core as mc
from benchmarks import pages
from mobility_core.arrays import Floats
from mobility_core.dataset import Part
from mobility_core.flows.scores import common_part

N_SPLITS = 4
# Rough outlines, in degrees, of what lies beyond each of New York's two rivers.
BEYOND = {
    "Hudson": shapely.from_wkt(
        "POLYGON ((-75 40.49, -74.26 40.49, -74.2 40.63, -74.056 40.652, -74.022 40.72,"
        " -74.016 40.755, -73.965 40.825, -73.9 40.97, -73.89 41.1, -75 41.1, -75 40.49))"
    ),
    "East River": shapely.from_wkt(
        "POLYGON ((-74.03 40.49, -74.056 40.652, -74.003 40.7, -73.973 40.709, -73.965 40.743,"
        " -73.935 40.779, -73.91 40.79, -73.79 40.8, -73 41, -73 40.4, -74.03 40.49))"
    ),
}


def stays_and_length(flows: mc.Flows) -> Floats:
    trips, cells = flows.trips.toarray(), flows.places.index.to_numpy()
    km = flows.cells.distance_km(cells[:, None], cells)
    return np.array([trips.trace() / trips.sum(), (trips * km).sum() / trips[km > 0].sum()])


def closeness(rows: pd.DataFrame, seed: int, settings: dict[str, Any]) -> list[float]:
    """The CPC of one half's raw and protected chances with the other half's trips."""
    person = pd.factorize(rows["user"])[0]
    rows = rows.assign(half=np.random.default_rng(seed).integers(2, size=person.max() + 1)[person])
    data = mc.Dataset(
        mc.read_checkins(rows, mc.ReadOptions(split="half")), split="half", **settings
    )
    protected, host = mc.flows_of(data), data.domain.cell_counts.host
    place = np.searchsorted(protected.places.index, host)
    raw, others = np.zeros((2, *protected.trips.shape))
    for table, moves in (
        (raw, data.transitions(Part.TRAIN, Part.VALIDATION)),
        (others, data.transitions(Part.TEST)),
    ):
        np.add.at(table, (place[moves.origin], place[moves.destination]), moves.count)
    sent = others.sum(axis=1, keepdims=True)
    return [
        common_part(others, sent * each / each.sum(axis=1, keepdims=True).clip(1e-12))
        for each in (raw, protected.trips.toarray())
    ]


def crossings(flows: mc.Flows, beyond: shapely.Geometry) -> float:
    side = shapely.contains_xy(beyond, flows.places[["lon", "lat"]].to_numpy())
    trips = flows.trips.tocoo()
    return trips.data[side[trips.row] != side[trips.col]].sum()


def rivers(new_york: Path) -> pd.DataFrame:
    checkins, table = mc.read_checkins(new_york), []
    for km in (0.5, 1, 2):
        data = mc.Dataset(checkins, cell_km=km)
        safe, raw = (mc.flows_of(data, None, each) for each in (False, True))
        errors = {
            river: f"{crossings(safe, beyond) / crossings(raw, beyond) - 1:+.0%}"
            for river, beyond in BEYOND.items()
        }
        table.append({"Cells": f"{km} km"} | errors)
    return pd.DataFrame(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("new_york", "gowalla", "tokyo"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--page", type=Path, default=pages.DOCS / "results.md")
    given, table = parser.parse_args(), []
    cases: list[tuple[str, Path, dict[str, Any]]] = [
        ("New York, 5 km, a day later", given.new_york, {"cell_km": 5, "horizon": "1d"}),
        ("New York, 2 km, a week later", given.new_york, {"cell_km": 2, "horizon": "7d"}),
        ("New York, 1 km, next check-in", given.new_york, {"cell_km": 1}),
        ("Gowalla, 400 km, a week later", given.gowalla, {"cell_km": 400, "horizon": "7d"}),
        ("Gowalla, 400 km, next check-in", given.gowalla, {"cell_km": 400}),
        ("Part of Tokyo, 1 km, next check-in", given.tokyo, {"cell_km": 1}),
    ]
    for name, path, settings in cases:
        data = mc.Dataset(mc.read_checkins(path), **settings)
        safe, raw = (stays_and_length(mc.flows_of(data, None, each)) for each in (False, True))
        rows = data.checkins.to_frame()[["user", "time", "lat", "lon"]]
        scores = np.mean([closeness(rows, seed, settings) for seed in range(N_SPLITS)], axis=0)
        table.append(
            {
                "Flows": name,
                "CPC, raw": f"{scores[0]:.3f}",
                "CPC, protected": f"{scores[1]:.3f}",
                "Stays, in points": f"{100 * (safe[0] - raw[0]):+.1f}",
                "Mean length": f"{safe[1] / raw[1] - 1:+.1%}",
            }
        )
    pages.publish(given.page, "protection", pd.DataFrame(table))
    pages.publish(given.page, "rivers", rivers(given.new_york))


if __name__ == "__main__":
    main()
