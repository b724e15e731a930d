"""Ways to time a call or a process, and to report a ratio."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

Row = dict[str, str]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of resident memory


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median over the repeats."""

    def once() -> float:
        started = time.perf_counter()
        _kept = work()  # freeing a result is no part of making it
        return time.perf_counter() - started

    return median(once() for _ in range(repeats))


def command(home: Path, *words: object, module: str = "mobility_core") -> Cost:
    """Run `mobility`, or another module, in a process of its own, with the workspace `home`."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", module, *map(str, words)],
        env={**os.environ, "MOBILITY_HOME": str(home)},
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, process.args)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(time.perf_counter() - started, usage.ru_maxrss * unit / 1e9)


def spell(duration_s: float) -> str:
    if duration_s < 0.1:
        return f"{1000 * duration_s:.2g} ms" if duration_s < 0.0995 else "0.10 s"
    return f"{duration_s:,.{2 if duration_s < 1 else 1 if duration_s < 100 else 0}f} s"


def against(work: str, ours_s: float, other: str, other_s: float) -> Row:
    ratio = ours_s / other_s
    return {
        "Work": work,
        "Time": spell(ours_s),
        "Against": f"{other}: {spell(other_s)}",
        "Ratio": f"{ratio:,.0f}"
        if ratio >= 100
        else f"{ratio:.2g}"
        if ratio < 1
        else f"{ratio:.3g}",
    }
