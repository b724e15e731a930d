"""Plotly figures of observed against modelled flows, from `evaluation.held_out_flows`."""

import html

import pandas as pd
import plotly.graph_objects as go

from mobility_core.figures.charts import blank_figure, colour
from mobility_core.flows.scores import trip_lengths

MOST_POINTS = 5000


def observed_against_modelled(pairs: pd.DataFrame) -> go.Figure:
    """A log-log scatter plot of the pairs that have trips, or of a sample if there are many."""
    figure = blank_figure("Observed trips", "Modelled trips")
    travelled = pairs[pairs["observed"] > 0]
    stays = travelled["origin"] == travelled["destination"]
    groups = {"Moves": travelled[~stays], "Stays": travelled[stays]}
    for index, (name, rows) in enumerate(groups.items()):
        shown = rows.sample(min(len(rows), MOST_POINTS), random_state=0)
        figure.add_scatter(
            x=shown["observed"],
            y=shown["modelled"],
            name=name if len(shown) == len(rows) else f"{name} ({len(shown):,} of {len(rows):,})",
            mode="markers",
            marker={"size": 4, "opacity": 0.4, "color": colour(index)},
            hovertemplate="%{x:,.0f} observed, %{y:,.1f} modelled<extra></extra>",
        )
    ends = [travelled["observed"].min(), travelled["observed"].max()]
    figure.add_scatter(
        x=ends, y=ends, name="Equal", mode="lines", line={"dash": "dot", "color": "grey"}
    )
    return figure.update_xaxes(type="log", dtick=1).update_yaxes(type="log", dtick=1)


def length_distribution(pairs: pd.DataFrame, unit: str) -> go.Figure:
    """The trip-length distribution, with observed shares as bars and modelled ones as a line."""
    lengths = trip_lengths(pairs)
    middles = (lengths["low"] + lengths["high"]) / 2
    figure = blank_figure(f"Trip length ({html.escape(unit)})", "Share of moves")
    figure.add_bar(x=middles, y=lengths["observed"], name="Observed", marker_color="#bbbbbb")
    figure.add_scatter(x=middles, y=lengths["modelled"], name="Modelled", line_color=colour(0))
    return figure.update_yaxes(tickformat=".0%")
