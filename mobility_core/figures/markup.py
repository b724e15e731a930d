"""The pieces of a report, as HTML. All text is escaped here."""

import html

import pandas as pd
import plotly.graph_objects as go

from mobility_core.figures.maps import MapSpec
from mobility_core.figures.svg_maps import svg

MAP_PX = (480, 400)


def tag(name: str, text: str) -> str:
    return f"<{name}>{html.escape(text)}</{name}>"


def two_columns(*halves: str) -> str:
    return '<div class="pair">' + "".join(f"<div>{half}</div>" for half in halves) + "</div>"


def numbered(names: pd.Series) -> pd.Series:
    return pd.Series([f"{n}. {name}" for n, name in enumerate(names, 1)], names.index, "str")


def html_table(**columns: pd.Series) -> str:
    table = pd.DataFrame(columns).rename(columns=lambda name: name.replace("_", " "))
    return table.to_html(index=False, border=0) if len(table) else tag("p", "Too few people.")


def html_figure(figure: go.Figure) -> str:
    figure.update_layout(template="plotly_white")
    return figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False})


def html_map(drawn: MapSpec) -> str:
    return svg(drawn, MAP_PX, name_places=False) + drawn.scale.legend(dark=False)
