"""Several models' results side by side, with intervals from a bootstrap over people."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats
from mobility_core.dataset.declarations import about_no_one
from mobility_core.evaluation.metrics import LOWER_IS_BETTER, group_means, target_scores, trips_of

Results = Mapping[str, pd.DataFrame]  # from `evaluate`, by model, on the same targets
Average = Literal["pooled", "per-person"]

RESAMPLES = 1000
FEWEST_PEOPLE = 5
HISTORY_BANDS = {"1 to 4": 0, "5 to 19": 5, "20 to 99": 20, "100 to 499": 100, "500 or more": 500}
BEST, LEVEL, WORSE = "best", "no detectable difference", "worse"


class Difference(NamedTuple):
    value: float
    low: float  # 95% interval
    high: float


def leaderboard(results: Results, average: Average = "pooled") -> pd.DataFrame:
    """A row per `metric` and `model`, best first: its `value`, `low`, `high` and `verdict`.

    `results` maps each model's name to its table from `evaluate`, all on the same targets. `low`
    and `high` bound a 95% interval, from resamples of people that all models share. A model is
    "worse" if the interval of its difference from the best one excludes zero; otherwise there is
    "no detectable difference". With fewer than five people, there are no intervals and nobody is
    called worse.
    """
    tables = []
    for metric, (values, draws) in _bootstrap(results, average).items():
        order = np.argsort(values if metric in LOWER_IS_BETTER else -values, kind="stable")
        low, high = _interval(draws)
        below, above = _interval(draws - draws[:, order[:1]])
        verdict = np.where((below > 0) | (above < 0), WORSE, LEVEL)
        verdict[order[0]] = BEST
        table = {"model": list(results), "value": values, "low": low, "high": high}
        tables.append(pd.DataFrame({"metric": metric, **table, "verdict": verdict}).iloc[order])
    return about_no_one(pd.concat(tables, ignore_index=True))


def paired_difference(first: pd.DataFrame, second: pd.DataFrame, metric: str = "nll") -> Difference:
    """The first model's pooled `metric` minus the second's, with a 95% bootstrap interval.

    `first` and `second` are tables from `evaluate`, on the same targets.
    """
    values, draws = _bootstrap({"first": first, "second": second}, "pooled")[metric]
    low, high = _interval(draws[:, 0] - draws[:, 1])
    return Difference(float(values[0] - values[1]), float(low), float(high))


def breakdown(results: Results, by: Literal["kind", "history"]) -> pd.DataFrame:
    """A row per `model` and `group` of targets: the pooled scores, and the number of `targets`.

    `results` maps each model's name to its table from `evaluate`. The groups are by "kind" (stay,
    return or new place), or by "history" (how many check-ins the person had made).
    """
    tables = []
    for model, rows in results.items():
        group = rows[by]
        if by == "history":
            edges = [*HISTORY_BANDS.values(), np.inf]
            group = pd.cut(group, edges, right=False, labels=list(HISTORY_BANDS))
        means = group_means(target_scores(rows), trips_of(rows), group.rename("group"))
        tables.append(means.assign(model=model).reset_index())
    return about_no_one(pd.concat(tables, ignore_index=True))


def _bootstrap(results: Results, average: Average) -> dict[str, tuple[Floats, Floats]]:
    """For each metric, the models' scores, and their bootstrap scores as (resamples, models)."""
    first = next(iter(results.values()))
    # Where counts have no people, the regions or zones that were held out are resampled instead.
    person, people = pd.factorize(first.filter(["user", "region", "origin"]).iloc[:, 0])
    trips = trips_of(first).to_numpy()
    totals = [
        target_scores(rows).mul(trips, axis=0).groupby(person).sum() for rows in results.values()
    ]
    sums, sizes = np.stack(totals, axis=2), np.bincount(person, trips)
    if average == "per-person":
        sums, sizes = sums / sizes[:, None, None], np.ones_like(sizes)

    random, n_people = np.random.default_rng(0), len(people)
    draws = np.full((RESAMPLES, *sums.shape[1:]), np.nan)
    if n_people >= FEWEST_PEOPLE:
        for batch in np.split(draws, 20):
            picks = random.integers(n_people, size=(len(batch), n_people))
            times = np.array([np.bincount(each, minlength=n_people) for each in picks], float)
            batch[:] = np.tensordot(times, sums, 1) / (times @ sizes)[:, None, None]
    values = sums.sum(axis=0) / sizes.sum()
    return {metric: (values[m], draws[:, m]) for m, metric in enumerate(totals[0])}


def _interval(draws: Floats) -> Floats:
    return np.quantile(draws, [0.025, 0.975], axis=0)
