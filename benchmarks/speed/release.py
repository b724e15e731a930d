"""Time fits against the first release's, and write the table into docs/speed.md.

Times are CPU seconds on one thread, so the machine need not be idle.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import pages
from benchmarks.speed.clock import Row, against
from benchmarks.speed.simulate import TWO_MILLION

Timed = dict[str, Any]  # a line of timed_fits.py

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
# The fits that add up to each row, and the scores of the last.
ROWS: dict[str, tuple[list[str], list[str]]] = {
    "`affinity`": (["affinity"], ["nll"]),
    "`affinity`, then `cluster`": (["affinity", "cluster"], ["nll"]),
    "How sure: 20 refits of `affinity`": (["resamples"], []),
    "`mssrm`": (["mssrm"], ["recall@1", "recall@10"]),
    "An epoch of `lstpm`": (["lstpm"], []),
}


def table(released_python: Path, nyc: Path) -> pd.DataFrame:
    ours: dict[str, Timed] = {}
    theirs: dict[str, Timed] = {}
    for fits in ("latent", "mssrm", "lstpm"):
        theirs |= _timed(released_python, fits, nyc)
        ours |= _timed(Path(sys.executable), fits, nyc)
    return pd.DataFrame(_row(label, ours, theirs) for label in ROWS)


def inspect(released_python: Path, folder: Path) -> Iterator[Row]:
    """Medians of three runs in turn. DuckDB uses every core, so elapsed time is given too."""
    path = TWO_MILLION.file(folder)

    def run(python: Path) -> tuple[float, float]:
        started = time.perf_counter()
        cpu_s = _timed(python, "inspect", path)["inspect"]["seconds"]
        return time.perf_counter() - started, cpu_s

    runs = [[run(Path(sys.executable)), run(released_python)] for _ in range(3)]
    elapsed, cpu = np.median(runs, axis=0).T.tolist()
    yield against("`mobility inspect`, 2 million rows", elapsed[0], "the release", elapsed[1])
    yield against("The same, in CPU seconds", cpu[0], "the release", cpu[1])


def _timed(python: Path, work: str, file: Path) -> dict[str, Timed]:
    words = [python, Path(__file__).with_name("timed_fits.py"), work, file]
    lines = subprocess.check_output(list(map(str, words)), env=os.environ | ONE_THREAD, text=True)
    print(python, lines, sep="\n", flush=True)
    return {each["work"]: each for each in map(json.loads, lines.splitlines())}


def _row(label: str, ours: dict[str, Timed], theirs: dict[str, Timed]) -> Row:
    fits, metrics = ROWS[label]
    now_s, then_s = (sum(side[fit]["seconds"] for fit in fits) for side in (ours, theirs))
    scores = []
    for metric in metrics:
        now, then = (side[fits[-1]]["pooled"][metric]["value"] for side in (ours, theirs))
        scores.append(f"{'NLL' if metric == 'nll' else metric.title()} {now:.3f} ({then:.3f})")
    row = against(label, now_s, "the release", then_s)
    return row | {"Held out (the release's)": ", ".join(scores)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--released", type=Path, required=True, help="a Python with that release")
    parser.add_argument("--nyc", type=Path, required=True, help="Foursquare's New York check-ins")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "speed.md")
    arguments = parser.parse_args()
    pages.publish(arguments.page, "release", table(arguments.released, arguments.nyc))


if __name__ == "__main__":
    main()
