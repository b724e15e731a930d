"""Flows in regions that were never observed: New York State, under Deep Gravity's protocol.

Deep Gravity's fit takes many minutes, so it is kept in --cache with its measured time.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import mobility_core as mc
from benchmarks import pages
from benchmarks.deep_gravity import deep_gravity
from mobility_core.evaluation.flows import flow_pairs, held_out_flows
from mobility_core.evaluation.metrics import LABELS
from mobility_core.flows.scores import flow_scores


def read(flows_path: Path, tracts_path: Path) -> tuple[pd.DataFrame, csr_array]:
    """The tracts, and the flows within their regions, read without the engine."""
    tracts, rows = pd.read_csv(tracts_path, index_col=0), pd.read_csv(flows_path)
    origin, destination = (tracts.index.get_indexer(rows[end]) for end in ("origin", "destination"))
    region = tracts["region"].to_numpy()
    within = region[origin] == region[destination]
    pairs = origin[within], destination[within]
    return tracts, csr_array((rows["flow"][within].astype(float), pairs), (len(tracts),) * 2)


def rival(
    tracts: pd.DataFrame, flows: csr_array, epochs: int, cache: Path
) -> tuple[csr_array, float]:
    path = cache / f"deep-gravity-{epochs}-epochs.npz"
    if not path.exists():
        chances, seconds = deep_gravity(tracts, flows, epochs)
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, data=chances.data, to=chances.indices, ends=chances.indptr, s=seconds)
    kept = np.load(path)
    return csr_array((kept["data"], kept["to"], kept["ends"]), flows.shape), float(kept["s"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flows", type=Path, help="origin, destination and flow")
    parser.add_argument("tracts", type=Path, help="with region, held_out and the attributes")
    parser.add_argument("--cache", type=Path, required=True, help="a folder")
    parser.add_argument("--epochs", type=int, default=15, help="of Deep Gravity")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "results.md")
    given = parser.parse_args()
    tracts, flows = read(given.flows, given.tracts)
    checkins = mc.read_checkins(given.flows, mc.ReadOptions(zones=given.tracts))
    data = mc.Dataset(checkins, protocol="future", within="region", split="held_out")
    assert data.cells.ids.tolist() == tracts.index.astype("str").tolist()
    held_out, rows = csr_array(flows * tracts[["held_out"]].to_numpy()), []

    def add(name: str, pairs: pd.DataFrame, seconds: float) -> None:
        scores = {LABELS[key]: f"{value:.3f}" for key, value in flow_scores(pairs).items()}
        rows.append({"Model": name, **scores, "CPU seconds": f"{seconds:.1f}"})

    data.domain  # noqa: B018 - no model's time includes reading the data
    for name in ("gravity", "attributes"):
        started = time.process_time()
        model = mc.MODELS[name].create().fit(data)
        seconds = time.process_time() - started
        add(f"`{name}`", held_out_flows(model, data), seconds)
    chances, seconds = rival(tracts, flows, given.epochs, given.cache)
    pairs = flow_pairs(data.domain, held_out, chances, balanced=False)
    add(f"Deep Gravity, rebuilt, {given.epochs} epochs", pairs, seconds)
    pages.publish(given.page, "new york flows", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
