"""Simulated people's distributions beside the real ones."""

import math

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from mobility_core.dataset.measures import MEASURES
from mobility_core.figures.colours import CATEGORIES, percent, significant

COLUMNS = 2
MOST_PLACES = 15


def distribution_bars(compared: pd.DataFrame) -> go.Figure:
    """A panel for each measure of `Simulation.compare`."""
    measures = dict(iter(compared.groupby("measure", sort=False)))
    titles, n_rows = [MEASURES[name] for name in measures], math.ceil(len(measures) / COLUMNS)
    figure = make_subplots(n_rows, COLUMNS, subplot_titles=titles, vertical_spacing=0.09)
    for index, (name, bins) in enumerate(measures.items()):
        bins = bins[bins["real"] + bins["simulated"] > 0]
        if name == "map":
            bins = bins.head(MOST_PLACES)
        for side, colour in zip(("real", "simulated"), CATEGORIES, strict=False):
            figure.add_bar(
                x=_labels(name, bins["up_to"].tolist()),
                y=bins[side],
                name=side.capitalize(),
                marker_color=colour,
                legendgroup=side,
                showlegend=index == 0,
                hovertemplate="%{x}: %{y:.1%}",
                row=index // COLUMNS + 1,
                col=index % COLUMNS + 1,
            )
    legend = {"orientation": "h", "y": 1.05, "yanchor": "bottom"}
    figure.update_layout(height=190 * n_rows, margin=dict.fromkeys("lrtb", 0), legend=legend)
    return figure.update_xaxes(type="category").update_yaxes(tickformat=".0%")


def _labels(name: str, limits: list[float]) -> list[str]:
    if name in ("hour", "map"):
        return [f"{each:.0f}" for each in limits]
    spell = percent if name == "top_share" else significant
    ends = {0: "0", math.inf: "more"}
    return [ends.get(each) or f"≤{spell(each, 3 if each > 100 else 2)}" for each in limits]
