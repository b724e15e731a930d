"""The MSSRM paper's tables, under the `mssrm-paper` protocol."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

import mobility_core as mc
from mobility_core.evaluation import leaderboard, summarise
from mobility_core.workspace import Fit

METRICS = ["recall@1", "recall@5", "recall@10", "recall@15", "ndcg@5", "ndcg@10", "ndcg@15"]
BRIEF = ["R@1", "R@10", "NDCG@10"]
# Our defaults follow the data.
PAPER_SIZES: dict[str, float] = {"cell_size": 500, "hidden_size": 512, "learning_rate": 1e-3}
SIZES = {"nyc": (518, 2357, 5770, 96), "tokyo": (1467, 3034, 19224, 68)}
# Tables 2 to 4, in the order of METRICS. A number is a hidden size.
PUBLISHED: dict[str, dict[str | int, tuple[float, ...]]] = {
    "nyc": {
        "markov-paper": (0.1304, 0.2606, 0.3228, 0.3522, 0.1992, 0.2192, 0.2270),
        "lstm": (0.1677, 0.3761, 0.4660, 0.5074, 0.2757, 0.3049, 0.3158),
        "deepmove": (0.1988, 0.4682, 0.5644, 0.6142, 0.3412, 0.3724, 0.3856),
        "stgn": (0.1699, 0.3614, 0.4433, 0.4880, 0.2703, 0.2968, 0.3166),
        "sasrm": (0.1811, 0.4014, 0.4916, 0.5354, 0.2965, 0.3259, 0.3376),
        "lstpm": (0.2228, 0.4821, 0.5776, 0.6319, 0.3586, 0.3896, 0.4040),
        "mssrm-a": (0.1864, 0.3937, 0.4962, 0.5535, 0.2954, 0.3285, 0.3438),
        "mssrm-u": (0.2217, 0.4848, 0.5993, 0.6462, 0.3589, 0.3961, 0.4085),
        "mssrm": (0.2266, 0.5017, 0.6015, 0.6576, 0.3706, 0.4030, 0.4178),
        256: (0.2104, 0.4669, 0.5627, 0.6172, 0.3445, 0.3758, 0.3902),
        384: (0.2157, 0.4842, 0.5812, 0.6313, 0.3563, 0.3879, 0.4011),
        640: (0.2331, 0.5095, 0.6077, 0.6536, 0.3783, 0.4102, 0.4224),
    },
    "tokyo": {
        "markov-paper": (0.1222, 0.2528, 0.3004, 0.3367, 0.1912, 0.2067, 0.2163),
        "lstm": (0.1813, 0.4515, 0.5461, 0.5956, 0.3234, 0.3541, 0.3673),
        "deepmove": (0.2110, 0.4768, 0.5654, 0.6114, 0.3514, 0.3802, 0.3924),
        "stgn": (0.1786, 0.4349, 0.5306, 0.5818, 0.3128, 0.3438, 0.3574),
        "sasrm": (0.1945, 0.4657, 0.5679, 0.6206, 0.3363, 0.3697, 0.3836),
        "lstpm": (0.2111, 0.5178, 0.6204, 0.6726, 0.3717, 0.4051, 0.4189),
        "mssrm-a": (0.1945, 0.4702, 0.5745, 0.6277, 0.3400, 0.3739, 0.3880),
        "mssrm-u": (0.2214, 0.5233, 0.6323, 0.6857, 0.3792, 0.4146, 0.4288),
        "mssrm": (0.2241, 0.5300, 0.6425, 0.6999, 0.3844, 0.4210, 0.4362),
        256: (0.2266, 0.5389, 0.6507, 0.7042, 0.3898, 0.4263, 0.4405),
        384: (0.2262, 0.5426, 0.6561, 0.7090, 0.3916, 0.4286, 0.4426),
        640: (0.2231, 0.5383, 0.6542, 0.7122, 0.3882, 0.4259, 0.4413),
    },
}


def size_table(data: mc.Dataset, city: str) -> pd.DataFrame:
    """Table 1."""
    summary = data.summary()
    longest = np.bincount(np.cumsum(~data.sequences.linked)).max()
    ours = [summary["users"], summary["cells"], summary["trajectories"], longest]
    columns = ["", "People", "Cells", "Trajectories", "Longest"]
    return pd.DataFrame([["Ours", *ours], ["Published", *SIZES[city]]], columns=columns)


def model_table(data: mc.Dataset, city: str) -> pd.DataFrame:
    """Tables 2 and 3."""
    names = [name for name in PUBLISHED[city] if isinstance(name, str)]
    rows = [{"Model": f"`{n}`", **_beside(_fit(n, data), PUBLISHED[city][n])} for n in names]
    return pd.DataFrame(rows)


def hidden_size_table(data: mc.Dataset, city: str) -> pd.DataFrame:
    """Table 4."""
    rows = []
    for size in (256, 384, 512, 640):
        fit = _fit("mssrm", data, hidden_size=size)
        published = PUBLISHED[city].get(size, PUBLISHED[city]["mssrm"])
        rows.append({"Hidden size": size, **_beside(fit, published)})
    return pd.DataFrame(rows)[["Hidden size", *BRIEF]]


def grid_size_table(data: mc.Dataset) -> pd.DataFrame:
    """Fig. 2, which prints no numbers."""
    grids = {f"{n} × {n}": replace(data, grid=(n, n)) for n in (80, 100, 120)}
    return pd.DataFrame(
        {"Grid": label, "Cells": len(each.cells), **_beside(_fit("mssrm", each))}
        for label, each in grids.items()
    )[["Grid", "Cells", *BRIEF]]


def full_table(data: mc.Dataset, names: Collection[str] = mc.MODELS) -> pd.DataFrame:
    """Every model that we have, which is more than the paper compares."""
    fits = {f"`{name}`": _fit(name, data) for name in names if not Fit(name, data).obstacle}
    if "mssrm" in names:
        fits["`mssrm`, default size"] = Fit("mssrm", data)
    results = {label: fit.results() for label, fit in fits.items()}
    pooled = leaderboard(results).set_index(["metric", "model"])
    per_person = leaderboard(results, "per-person").set_index(["metric", "model"])["value"]
    return pd.DataFrame(
        {
            "Model": label,
            "NLL (95%)": f"{row['value']:.2f} ({row['low']:.2f} to {row['high']:.2f})",
            "Recall@1": f"{pooled['value']['recall@1', label]:.3f}",
            "Recall@10": f"{pooled['value']['recall@10', label]:.3f}",
            "Per person: @1": f"{per_person['recall@1', label]:.3f}",
            "@10": f"{per_person['recall@10', label]:.3f}",
        }
        for label, row in pooled.loc["nll"].iterrows()
    )


def _fit(name: str, data: mc.Dataset, **changes: float) -> Fit:
    return Fit(name, data, PAPER_SIZES | changes if name.startswith("mssrm") else {})


def _beside(fit: Fit, published: tuple[float, ...] = ()) -> dict[str, str]:
    scores = summarise(fit.model(), fit.results())
    theirs = [f" ({value:.3f})" for value in published] or [""] * len(METRICS)
    titles = [metric.replace("recall", "R").replace("ndcg", "NDCG") for metric in METRICS]
    return {t: f"{scores[m]:.3f}{p}" for t, m, p in zip(titles, METRICS, theirs, strict=True)}
