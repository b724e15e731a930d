"""Plotly figures, as pure functions of the engine's tables."""

import html
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mobility_core.analysis.deterrence import ROUND_KM, cost_at, travelled
from mobility_core.arrays import Floats
from mobility_core.figures.colours import CATEGORIES, multiple, percent, rgb
from mobility_core.figures.words import length

CONFIG = {
    "displaylogo": False,
    "displayModeBar": True,
    "modeBarButtons": [["toImage"]],
    "toImageButtonOptions": {"scale": 2},
}

Curves = Mapping[str, pd.DataFrame]  # rows of `analysis.distance_cost`, by the curve's name


def by_interval(costs: pd.DataFrame, intervals: Iterable[int]) -> Curves:
    chosen = costs[costs["interval"].isin(intervals)]
    return dict(iter(chosen.groupby("elapsed", sort=False)))


def by_type(costs: pd.DataFrame, types: pd.DataFrame) -> Curves:
    return {
        f"Type {kind} ({percent(share)} of people)": costs[costs["type"] == kind]
        for kind, share in zip(types["type"], types["share"], strict=True)
    }


def cost_curves(
    curves: Curves, near_km: float, far_km: float | None = None, unit: str = "km"
) -> go.Figure:
    """How likely a place is at each distance, against an equally desirable one at `near_km`.

    Markers show the distances at which trips were seen. If a curve has `low` and `high`, from
    `deterrence.against`, they are drawn as a band. With the user's costs, lengths are in `unit`.
    """
    unit = _escape(unit)
    figure = _by_distance(f"Against a place at {length(near_km, unit)}", unit)
    for index, (name, curve) in enumerate(curves.items()):
        rows = travelled(curve)
        if "low" in rows:
            figure.add_scatter(
                x=np.r_[rows["distance_km"], rows["distance_km"][::-1]],
                y=np.exp(np.r_[rows["low"], rows["high"][::-1]]),
                mode="none",
                fill="toself",
                fillcolor=f"rgba{(*rgb(colour(index)), 0.2)}",
                legendgroup=name,
                showlegend=False,
                hoverinfo="skip",
            )
        ratios = np.exp(rows["rho"] - cost_at(curve, near_km)).dropna()
        figure.add_scatter(
            x=rows["distance_km"][ratios.index],
            y=ratios,
            name=name,
            legendgroup=name,
            mode="lines+markers",
            line={"color": colour(index), "width": 2.5},
            marker={"size": np.where(rows["support"][ratios.index] > 0, 7, 0), "symbol": index},
            customdata=ratios.map(multiple),
            hovertemplate=f"%{{x:,.3~r}} {unit}: %{{customdata}}",
        )
    if far_km:
        figure.add_vline(far_km, line={"dash": "dot", "color": "grey", "width": 1})
    ticks = 10.0 ** np.arange(-9, 7)
    words = ["as likely" if each == 1 else multiple(each) for each in ticks]
    return figure.update_yaxes(type="log", tickvals=ticks, ticktext=words)


def length_curves(curves: Curves, observed: bool, unit: str = "km") -> go.Figure:
    """The share of transitions of each length that the model implies, and that was observed."""
    unit = _escape(unit)
    figure = _by_distance("Share of transitions", unit)
    for index, (name, rows) in enumerate(curves.items()):
        rows = travelled(rows)
        shared = {"x": rows["distance_km"], "name": name, "legendgroup": name}
        shared["line_color"] = colour(index)
        hover = f"%{{x:,.3~r}} {unit}: %{{y:.2~p}}"
        figure.add_scatter(y=rows["implied"], mode="lines", hovertemplate=hover, **shared)
        if observed:
            figure.add_scatter(
                y=rows["observed"].where(rows["observed"] > 0),
                mode="markers",
                showlegend=False,
                hovertemplate=f"{hover} observed",
                **shared,
            )
    return figure.update_yaxes(type="log", tickformat=".1~p", dtick=1)


def attention_bars(history: pd.DataFrame, weights: Floats) -> go.Figure:
    """`history` has the `place` and `time` of each weighted check-in, oldest first."""
    labels = [
        f"{html.escape(place, quote=False)}, {time:%a %d %b %H:%M}"
        for place, time in zip(history["place"], history["time"], strict=True)
    ]
    bars = go.Bar(
        x=np.arange(len(weights))[::-1],
        y=weights,
        customdata=labels,
        marker_color=CATEGORIES[0],
        hovertemplate="%{customdata}: %{y:.1%}<extra></extra>",
    )
    figure = blank_figure("Check-ins ago (0 is the current one)", "Attention").add_trace(bars)
    figure.update_xaxes(autorange="reversed", dtick=max(len(weights) // 8, 1))
    return figure.update_yaxes(tickformat=".0%").update_layout(height=240)


def blank_figure(x_title: str, y_title: str) -> go.Figure:
    return go.Figure(
        layout={
            "height": 440,
            "margin": {"l": 0, "r": 10, "t": 10, "b": 0},
            "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
            "xaxis": {"title": x_title},
            "yaxis": {"title": y_title},
        }
    )


def _by_distance(y_title: str, unit: str) -> go.Figure:
    figure = blank_figure("Distance" if unit == "km" else "Cost of the trip", y_title)
    ticks = [length(each, unit) for each in ROUND_KM]
    figure.update_xaxes(type="log", tickvals=ROUND_KM, ticktext=ticks)
    return figure.update_layout(showlegend=True)


def _escape(text: str) -> str:
    """Escape the user's text, so that Plotly does not read it as HTML or as a hover template."""
    return html.escape(text, quote=False).replace("%", "&#37;")


def colour(index: int) -> str:
    return CATEGORIES[index % len(CATEGORIES)]
