"""Predict New York's next venue under the `venues` protocol, beside the published results.

Fits are cached, so a run that was stopped goes on from where it was.
"""

import argparse
from pathlib import Path

import pandas as pd

import mobility_core as mc
from benchmarks import pages
from mobility_core.evaluation.metrics import target_scores
from mobility_core.workspace import Fit

N_SEEDS = 3
METRICS = {
    "recall@1": "Recall@1",
    "recall@10": "Recall@10",
    "recall@20": "Recall@20",
    "ndcg@10": "NDCG@10",
    "mrr": "MRR",
    "nll": "NLL",
}
# All as run by RECAP's authors (arXiv 2605.05771).
PUBLISHED = {
    "GETNext": {"recall@1": 0.177, "recall@10": 0.469},
    "LLM4POI": {"recall@1": 0.208, "recall@10": 0.600},
    "STHGCN": {"recall@1": 0.229, "recall@10": 0.626},
    "RECAP": {"recall@1": 0.284, "recall@10": 0.740, "recall@20": 0.803, "ndcg@10": 0.503},
}


def scores(fits: dict[str, Fit], first_visits: bool) -> pd.DataFrame:
    """A row per fit, pooled over all targets or over first visits, and the mean of fusion's."""
    rows = {}
    for label, fit in fits.items():
        results = fit.results()
        chosen = results[results["kind"] == "new place"] if first_visits else results
        rows[label] = target_scores(chosen).mean()
    table = pd.DataFrame(rows).T
    table.loc["**`fusion`, mean**"] = table.filter(like="fusion", axis=0).mean()
    return table


def shown(table: pd.DataFrame) -> pd.DataFrame:
    figures = table[list(METRICS)].map("{:.3f}".format, na_action="ignore")
    return figures.rename(columns=METRICS).rename_axis("Model").reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nyc", type=Path, help="Foursquare's New York check-ins, with venues' ids")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "results.md")
    given = parser.parse_args()

    data = mc.Dataset(mc.read_checkins(given.nyc, mc.ReadOptions(clean=False)), protocol="venues")
    print(data.summary())
    fits = {f"`{name}`": Fit(name, data) for name in ("markov", "personal-mix")}
    fits |= {f"`fusion`, seed {n}": Fit("fusion", data.variant(seed=n)) for n in range(N_SEEDS)}
    published = pd.DataFrame(PUBLISHED).T.rename("{} (run by RECAP's authors)".format)
    overall = pd.concat([published, scores(fits, first_visits=False)])
    for name, table in (("venues", overall), ("first visits", scores(fits, first_visits=True))):
        pages.publish(given.page, name, shown(table.drop(index=list(fits)[-N_SEEDS:])))


if __name__ == "__main__":
    main()
