"""Predict New York's next venue under the `venues` protocol, beside the published results.

Fits are cached, so a run that was stopped goes on from where it was.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import mobility_core as mc
from benchmarks import pages
from mobility_core.evaluation import among_new_places, first_visit_scores
from mobility_core.evaluation.metrics import mean_scores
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
FIRST_VISIT_METRICS = {
    "recall@1": "Recall@1",
    "recall@10": "Recall@10",
    "recall@20": "Recall@20",
    "first_visit_recall@10": "Recall@10 among all venues",
    "new_place_calibration_error": "Calibration error of the chance",
}
# All as run by RECAP's authors (arXiv 2605.05771).
PUBLISHED = {
    "GETNext": {"recall@1": 0.177, "recall@10": 0.469},
    "LLM4POI": {"recall@1": 0.208, "recall@10": 0.600},
    "STHGCN": {"recall@1": 0.229, "recall@10": 0.626},
    "RECAP": {"recall@1": 0.284, "recall@10": 0.740, "recall@20": 0.803, "ndcg@10": 0.503},
}


def scores(fits: dict[str, Fit], score: Callable[[pd.DataFrame], pd.Series]) -> pd.DataFrame:
    """A row per fit, with the mean of fusion's seeds in place of those, which are printed."""
    table = pd.DataFrame({label: score(fit.results()) for label, fit in fits.items()}).T
    seeds = table.filter(like="fusion", axis=0)
    print(seeds.filter(regex="recall@10?$").to_string())
    table.loc["**`fusion`, mean**"] = seeds.mean()
    return table.drop(index=seeds.index)


def new_place_scores(results: pd.DataFrame) -> pd.Series:
    return pd.concat(
        [mean_scores(among_new_places(results)), pd.Series(first_visit_scores(results))]
    )


def shown(table: pd.DataFrame, metrics: dict[str, str]) -> pd.DataFrame:
    figures = table[list(metrics)].map("{:.3f}".format, na_action="ignore")
    return figures.rename(columns=metrics).rename_axis("Model").reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nyc", type=Path, help="Foursquare's New York check-ins, with venues' ids")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "results.md")
    given = parser.parse_args()

    data = mc.Dataset(mc.read_checkins(given.nyc, mc.ReadOptions(clean=False)), protocol="venues")
    print(data.summary())
    fits = {f"`{name}`": Fit(name, data) for name in ("gravity", "markov", "personal-mix")}
    fits |= {f"`fusion`, seed {n}": Fit("fusion", data.variant(seed=n)) for n in range(N_SEEDS)}
    published = pd.DataFrame(PUBLISHED).T.rename("{} (run by RECAP's authors)".format)
    overall = pd.concat([published, scores(fits, mean_scores)])
    pages.publish(given.page, "venues", shown(overall, METRICS))
    first_visits = shown(scores(fits, new_place_scores), FIRST_VISIT_METRICS)
    pages.publish(given.page, "first visits", first_visits)


if __name__ == "__main__":
    main()
