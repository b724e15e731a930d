"""The regions that people stay within, and what their borders cost."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, panel, ranges, tables
from dashboard.widgets.stage import show_maps
from mobility_core import analysis
from mobility_core.analysis import Regions
from mobility_core.analysis.regionalisation.regions import most_regions
from mobility_core.analysis.uncertainty import with_ranges
from mobility_core.exports.geojson import to_geojson
from mobility_core.figures import answers
from mobility_core.figures.colours import percent
from mobility_core.figures.words import counted, length, rarer
from mobility_core.memo import memoized

MOST_OFFERED = 30


def found(opened: OpenedDataset, count: int | None = None) -> Regions:
    """The data's functional regions. Raises InputError if it cannot have any."""
    return session.memoized_with_progress(analysis.regions, opened.data, count)


def show(stage: DeltaGenerator, opened: OpenedDataset) -> None:
    most = min(most_regions(opened.data), MOST_OFFERED)
    counts = {str(n): counted(n, "region") for n in range(2, most + 1)}
    asked = controls.select(
        "Number of regions",
        "regions",
        {"": "As many regions as the data support"} | counts,
        label_visibility="collapsed",
    )
    regions = found(opened, int(asked) if asked else None)
    table, drawn = regions.table, memoized(answers.regions_map, regions)
    chosen = opened.cells_of([session.choices().marked, session.choices().cell])
    focus = regions.of_cell[chosen[0]] if chosen else table["border"].fillna(1).idxmin()
    drawn = replace(drawn, marked=drawn.ranked[focus])
    show_maps(stage, opened, drawn, on_click=partial(session.mark_cell, opened))
    if len(regions) == 1:
        panel.finding("All of these places make one region.")
        panel.aside("No border improves the predictions for held-out people.")
        return

    _say(opened, table.loc[focus])
    if session.choices().sure:
        with st.spinner("Resampling the people…", show_time=True):
            table = with_ranges(table, regions.margins, "moves")
    shown = table.assign(low=1 - table["high"], high=1 - table["low"]) if "low" in table else table
    columns = {
        "Crossings": [rarer(border) or "as usual" for border in table["border"]],
        **ranges.column(shown, lambda share: f"{max(share, 0):.0%}"),
        "Inside": table["inside"].map(percent),
    }
    bars = (1 - table["border"]).clip(lower=0).fillna(0)
    panel.places(opened, drawn, columns, bars, heading="Region", details=[""] * len(table))
    if st.button(
        "Use these regions as the places",
        icon=":material/map:",
        help="Every page and export is then about these regions. The Data page can undo it.",
    ):
        _use_as_places(regions)
    tables.button("Download the regions", partial(to_geojson, regions), "regions.geojson")
    tables.download(table, "regions", opened.data)
    st.caption(
        f"Crossings compares {opened.words.moves} across a region's border with those between "
        "equally desirable and equally distant places that no border separates. Inside is the "
        f"share of a region's {opened.words.moves} that end in it."
    )


def _say(opened: OpenedDataset, region: pd.Series) -> None:
    moves, values = opened.words.moves, [region["place"], rarer(region["border"])]
    sentence = f"{{}}: {moves} across its border are {{}}"
    if not rarer(region["border"]):
        panel.finding("{} is set apart by distance alone.", region["place"])
    elif pd.isna(region["width_km"]):
        panel.finding(f"{sentence} than distance and desirability explain.", *values)
    else:
        width = length(region["width_km"], opened.data.domain.unit)
        panel.finding(f"{sentence}, as if it were {{}} wide.", *values, width)
    panel.aside(
        "Of the {} that start in it, {} end in it.",
        counted(region["moves"], opened.words.move),
        percent(region["inside"]),
    )


def _use_as_places(regions: Regions) -> None:
    file = session.current_file()
    path = file.keep_beside("regions.geojson", to_geojson(regions))
    file.remember(file.options, {"zones": str(path)})
    session.choose(ties="", regions="")
    st.switch_page("views/where_next.py")
