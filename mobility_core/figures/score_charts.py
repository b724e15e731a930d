"""Plotly figures of held-out scores."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go

from mobility_core.evaluation.ranking import WORSE
from mobility_core.figures.charts import blank_figure, colour

PATTERNS = ("", "/", ".", "x")  # for when the colours run out


def intervals(ranking: pd.DataFrame, title: str) -> go.Figure:
    """Each model's score and interval, from one metric's rows of the leaderboard."""
    figure = blank_figure(title, "")
    for is_worse, rows in ranking.groupby(ranking["verdict"] == WORSE):
        value = rows["value"]
        figure.add_scatter(
            x=value,
            y=rows["model"],
            name="Worse than the best" if is_worse else "Best, or no detectable difference",
            mode="markers",
            marker={"size": 10, "color": "#999999" if is_worse else colour(0)},
            error_x={"array": rows["high"] - value, "arrayminus": value - rows["low"], "width": 0},
            hovertemplate="%{y}: %{x:.3f}<extra></extra>",
        )
    figure.update_yaxes(categoryarray=ranking["model"][::-1])
    return figure.update_layout(height=110 + 28 * len(ranking), showlegend=True)


def grouped(scores: pd.DataFrame, metric: str, title: str, groups: str) -> go.Figure:
    """A bar for each model and group, from the rows of `evaluation.breakdown`."""
    figure = blank_figure(groups, title)
    for index, (model, rows) in enumerate(scores.groupby("model", sort=False)):
        figure.add_bar(
            x=[f"{group} ({n:,})" for group, n in zip(rows["group"], rows["targets"], strict=True)],
            y=rows[metric],
            name=model,
            marker={"color": colour(index), "pattern_shape": PATTERNS[index // 7]},
            hovertemplate="%{y:.3f}",
        )
    return figure


def calibration(reliability: Mapping[str, pd.DataFrame]) -> go.Figure:
    """A reliability diagram. A well-calibrated model follows the diagonal."""
    figure = blank_figure("Chance given to the first choice", "How often it was right")
    figure.add_scatter(
        x=[0, 1], y=[0, 1], name="ideal", mode="lines", line={"dash": "dot", "color": "grey"}
    )
    for index, (model, bins) in enumerate(reliability.items()):
        bins = bins[bins["targets"] >= 20]
        figure.add_scatter(
            x=bins["confidence"], y=bins["accuracy"], name=model, line_color=colour(index)
        )
    return figure.update_xaxes(tickformat=".0%").update_yaxes(tickformat=".0%")
