"""Planners' scores for counts between zones, which fill in as the fits finish."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.widgets import controls, fitting, panel, tables
from dashboard.widgets.leaderboard import finished, models_to_score
from mobility_core import Dataset, Model, evaluation
from mobility_core.dataset.declarations import about_no_one
from mobility_core.figures import charts, flow_charts
from mobility_core.memo import memoized

DEFAULT_RIVALS = ["radiation", "latent"]


class Scored(NamedTuple):
    scores: dict[str, float]
    flows: go.Figure
    lengths: go.Figure


def show_flow_scores(stage: DeltaGenerator, data: Dataset, always: Sequence[str]) -> None:
    """The finding and the controls go into the panel, and the charts on the stage."""
    headline = st.container()
    names = models_to_score(data, always, DEFAULT_RIVALS)
    meaning = "Doubly constrained: scale each model's flows to the observed arrivals too."
    balanced = controls.toggle("Arrivals are known", "balanced", meaning)
    jobs = finished([fitting.job_for(name, data) for name in names], always, stage, headline)
    with st.spinner("Scoring the flows…"):
        found = {job.fit.name: memoized(_scored, fitting.load(job), data, balanced) for job in jobs}
    rows = [{"model": name, **each.scores} for name, each in found.items()]
    table, unit = pd.DataFrame(rows).sort_values("cpc", ascending=False), data.domain.unit

    with headline:
        best = table.iloc[0]
        sentence = "{} scores highest, with a CPC of {}, and {} without stays."
        panel.finding(sentence, best["model"], *(f"{each:.3f}" for each in best.iloc[1:3]))
        lengths = (f"{best[name]:,.2f} {unit}" for name in ("mean_length", "observed_mean_length"))
        panel.aside("Its mean trip is {}, against {} observed.", *lengths)
        panel.aside("CPC is the share of trips that a model puts on the right pair of zones.")
    with stage:
        tables.show_table(table)
        st.caption(
            f"{data.holdout.summary} Each origin's total is known. Lengths are in "
            f"{controls.plain(unit)}, and leave out stays."
        )
        # The key changes with the best model, whose tab is then the open one.
        tabs = st.tabs(table["model"].tolist(), key=f"flow-charts-{best['model']}")
        for tab, name in zip(tabs, table["model"], strict=True):
            left, right = tab.columns(2)
            left.plotly_chart(found[name].flows, config=charts.CONFIG, key=f"flows-{name}")
            right.plotly_chart(found[name].lengths, config=charts.CONFIG, key=f"lengths-{name}")
    tables.download(about_no_one(table), "flow-scores", data)


def _scored(model: Model, data: Dataset, balanced: bool) -> Scored:
    """Only the scores and charts are returned, since the table of pairs is too large to cache."""
    pairs = evaluation.held_out_flows(model, data, balanced)
    return Scored(
        evaluation.flow_scores(pairs),
        flow_charts.observed_against_modelled(pairs),
        flow_charts.length_distribution(pairs, data.domain.unit),
    )
