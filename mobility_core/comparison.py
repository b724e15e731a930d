"""Scores several models, built-in or the user's own, on the same held-out rows."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeAlias

import pandas as pd

from mobility_core.dataset import Dataset
from mobility_core.dataset.declarations import about_no_one
from mobility_core.errors import InputError, check_whole_number
from mobility_core.evaluation import evaluate, flow_scores, held_out_flows, summarise
from mobility_core.evaluation.guesses import guesses
from mobility_core.evaluation.leaks import fit_without_leaks
from mobility_core.evaluation.predictions import Predictions
from mobility_core.models import Model
from mobility_core.models.registry import unfitted
from mobility_core.progress import Progress, silent, stage
from mobility_core.workspace import Fit

# A model's name, the user's own model or its class, or the path of a file of predictions.
Contender: TypeAlias = str | Model | type[Model] | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Comparison:
    data: Dataset
    seeds: list[int]
    elapsed_known: bool
    results: dict[str, pd.DataFrame]  # each model's tables from `evaluate`, for all the seeds
    by_seed: pd.DataFrame  # the scores, a row per model and seed
    balanced: bool = False

    @classmethod
    def run(
        cls,
        contenders: Iterable[Contender],
        data: Dataset,
        n_seeds: int = 1,
        elapsed_known: bool | None = None,
        progress: Progress = silent,
        balanced: bool = False,
        n_guesses: int = 0,
    ) -> Self:
        """Fit and score each model once per seed. The seeds count up from the data set's own.

        Built-in models come from the cache. Counts of trips also get `flow_scores`; if `balanced`,
        the flows are first scaled to each zone's arrivals. With `n_guesses`, the results also have
        the columns of `guesses`.
        """
        counted = data.checkins.is_counts
        if balanced and not counted:
            raise InputError("Only a table of counts between zones can be balanced.")
        contenders = list(contenders)
        named = {_name(each): each for each in contenders}
        if n_seeds < 1 or not named:
            raise InputError("A comparison needs at least one model and one seed.")
        check_whole_number("The number of seeds", n_seeds, 1, 1000)
        if any(named[_name(each)] != each for each in contenders):
            raise InputError("Two of the models have the same name. Rename a class or a file.")
        for each in contenders:
            if isinstance(each, str) and (obstacle := Fit(each, data).obstacle):
                raise InputError(f"{obstacle} Leave it out of the comparison.")

        known = data.holdout.elapsed_known if elapsed_known is None else elapsed_known
        seeds = list(range(data.seed, data.seed + n_seeds))
        results: dict[str, list[pd.DataFrame]] = {name: [] for name in named}
        scores: dict[tuple[str, int], dict[str, float]] = {}
        n_runs = n_seeds * len(named)
        for seed in seeds:
            seeded = data if seed == data.seed else data.variant(seed=seed)
            for name, each in named.items():
                report = stage(progress, len(scores) / n_runs, (len(scores) + 1) / n_runs)
                model, rows = _score(each, seeded, known, _titled(report, name))
                if n_guesses:
                    rows = rows.join(guesses(model, seeded, known, n_guesses))
                results[name].append(rows.assign(seed=seed))
                scores[name, seed] = summarise(model, rows)
                if counted and not isinstance(model, Predictions):  # Those give no whole flows.
                    scores[name, seed] |= flow_scores(held_out_flows(model, seeded, balanced))
        by_seed = pd.DataFrame.from_dict(scores, orient="index").rename_axis(["model", "seed"])
        joined = {name: pd.concat(rows, ignore_index=True) for name, rows in results.items()}
        return cls(data, seeds, known, joined, by_seed, balanced)

    @property
    def table(self) -> pd.DataFrame:
        """A row per model: its mean scores, and their standard deviations (`_sd`) over seeds."""
        groups = self.by_seed.groupby("model", sort=False)
        if len(self.seeds) == 1:
            return about_no_one(self.by_seed.droplevel("seed"))
        return about_no_one(groups.mean().join(groups.std().add_suffix("_sd")))


def _name(contender: Contender) -> str:
    if isinstance(contender, str):
        return contender
    if isinstance(contender, os.PathLike):
        return Path(contender).stem
    return (contender if isinstance(contender, type) else type(contender)).__name__


def _score(
    contender: Contender, data: Dataset, known: bool, progress: Progress
) -> tuple[Model, pd.DataFrame]:
    if isinstance(contender, str):
        fit = Fit(contender, data, elapsed_known=known)
        rows = fit.results(progress)
        return fit.model(), rows
    if isinstance(contender, os.PathLike):
        model: Model = Predictions(Path(contender)).fit(data)
    else:
        model = fit_without_leaks(unfitted(contender, data), data, stage(progress, 0, 0.8))
    return model, evaluate(model, data, stage(progress, 0.8, 1), elapsed_known=known)


def _titled(progress: Progress, name: str) -> Progress:
    return lambda share, doing: progress(share, f"{name}: {doing}")
