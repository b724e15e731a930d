"""Held-out scores of any chosen models, which fill in as their fits finish."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.state import session, visitors
from dashboard.widgets import binding, controls, fitting, panel, tables
from dashboard.widgets.tables import METRICS
from mobility_core import MODELS, Dataset, evaluation
from mobility_core.api import scores
from mobility_core.dataset.declarations import about_no_one
from mobility_core.evaluation.ranking import WORSE
from mobility_core.figures import score_charts
from mobility_core.figures.words import places_of, words_for
from mobility_core.memo import memoized
from mobility_core.workspace import Fit, Job

DEFAULT_RIVALS = ["markov", "personal-mix", "gravity", "regularized-histogram", "latent"]


class Scores(NamedTuple):
    summary: pd.DataFrame
    boards: dict[str, pd.DataFrame]  # by way of averaging
    by_kind: pd.DataFrame
    by_history: pd.DataFrame
    reliability: dict[str, pd.DataFrame]


def show_leaderboard(stage: DeltaGenerator, data: Dataset, always: Sequence[str]) -> None:
    """The finding and the controls go into the panel, and the charts on the stage."""
    headline = st.container()
    names = models_to_score(data, always, DEFAULT_RIVALS)
    metric = controls.select("Score", "score", METRICS)
    words = words_for(data)
    averages = {"pooled": words.moves.capitalize(), "per-person": "People"}
    average = controls.select("Average over", "average", averages)
    told = {"unknown": "told to none", "known": "told to every model"}
    usual = "known" if data.holdout.elapsed_known else "unknown"
    known = controls.select(f"{words.gap} is", "elapsed", told, usual) == "known"

    jobs = [fitting.scoring_job(name, data, known) for name in names]
    fits = [job.fit for job in finished(jobs, always, stage, headline)]
    found = _scores([fit.results_path for fit in fits], fits)
    with headline:
        _finding(found.boards[average], metric)
    with stage:
        _show(found, metric, average, data)


def models_to_score(data: Dataset, always: Sequence[str], defaults: Sequence[str]) -> list[str]:
    """Choose more models to score. Returns those in `always`, followed by the chosen ones."""
    others = [
        name for name, entry in MODELS.items() if data.has(entry.needs) and name not in always
    ]
    chosen = [name for name in session.choices().scored or defaults if name in others]
    st.multiselect(
        "Models to score, besides A and B",
        others,
        placeholder="A and B alone",
        help="Networks take minutes each. You can leave the page meanwhile.",
        **binding.showing("scored", chosen, _choose_scored),
    )
    return list(dict.fromkeys([*always, *chosen]))


def _choose_scored(names: list[str]) -> None:
    session.choose(scored=tuple(names) or ("none",))  # an empty tuple would mean the defaults


def finished(
    jobs: Sequence[Job], always: Sequence[str], stage: DeltaGenerator, headline: DeltaGenerator
) -> list[Job]:
    """Start the jobs and return the finished ones. Stops the page until A and B are scored."""
    done = {job.fit.name: job for job in jobs if fitting.ready(job)}
    waiting = [job.fit.name for job in jobs if job.fit.name not in done]
    if missing := [name for name in waiting if name in always]:
        stage.info(f"The comparison needs the scores of {' and '.join(missing)} first.")
        st.stop()
    if waiting:
        with headline:
            panel.aside("These scores leave out {}, for now.", ", ".join(waiting))
    return list(done.values())


def _finding(board: pd.DataFrame, metric: str) -> None:
    ranking = board[board["metric"] == metric]
    best, *peers = ranking["model"][ranking["verdict"] != WORSE]
    score = f"{METRICS[metric]} {ranking['value'].iloc[0]:.3f}"
    panel.finding("{} predicts best, at {}.", best, score)
    if metric == "nll":
        panel.aside("NLL is the negative log-likelihood of the true places, so lower is better.")
    if peers:
        panel.aside("It is not significantly better than {}.", ", ".join(peers))


def _show(found: Scores, metric: str, average: str, data: Dataset) -> None:
    board = found.boards[average]
    ranking = board[board["metric"] == metric]
    st.plotly_chart(score_charts.intervals(ranking, METRICS[metric]))
    table = ranking[["model", "verdict"]].join(found.summary, on="model")
    values = board.pivot(index="model", columns="metric", values="value")
    table[list(METRICS)] = values.loc[table["model"], list(METRICS)].to_numpy()
    tables.show_table(table.drop(columns="epoch_seconds", errors="ignore"))
    limits = board.pivot(index="model", columns="metric", values=["low", "high"])
    limits.columns = [f"{score}_{end}" for end, score in limits.columns]
    tables.download(about_no_one(table.join(limits, on="model")), "leaderboard", data)
    n_targets = memoized(Dataset.summary, data)["test_targets"]
    st.caption(
        f"{data.holdout.summary} That leaves {n_targets:,} to predict, among {places_of(data)}. "
        "NLL is the negative log-likelihood of the true place, in nats. For NLL and the errors, "
        "lower is better. Recall@K is how often the true place is in the top K; NDCG and MRR also "
        "reward a higher rank. Bars are 95% intervals from resampling people. Verdicts compare "
        "models on the same resamples, so they can tell apart models whose bars overlap."
    )
    kinds, lengths, calibration = st.tabs(
        ["By kind of move", "By length of history", "Calibration"]
    )
    grouped = partial(score_charts.grouped, metric=metric, title=METRICS[metric])
    kinds.plotly_chart(grouped(found.by_kind, groups="The next place is a"))
    earlier = f"Earlier {words_for(data).visits} by the person"
    lengths.plotly_chart(grouped(found.by_history, groups=earlier))
    calibration.plotly_chart(score_charts.calibration(found.reliability))


@visitors.cached(max_entries=8, show_spinner="Resampling people…")
def _scores(paths: list[Path], _fits: list[Fit]) -> Scores:
    if not all(fit.load() for fit in _fits):
        st.rerun()  # a damaged model is fitted again in the queue, not here
    results = {fit.name: fit.results() for fit in _fits}
    return Scores(
        scores(_fits),
        {each: evaluation.leaderboard(results, each) for each in ("pooled", "per-person")},
        evaluation.breakdown(results, "kind"),
        evaluation.breakdown(results, "history"),
        {name: evaluation.reliability(rows) for name, rows in results.items()},
    )
