"""Close places, build homes and jobs or change the costs, and see where the trips go."""

import io
from dataclasses import replace
from functools import partial
from pathlib import PurePath

import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.state.choices import Choices
from dashboard.widgets import controls, fitting, panel, tables
from dashboard.widgets.errors import show_error, show_input_errors
from dashboard.widgets.scenario_editor import ScenarioEditor
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import InputError, Scenario, analysis
from mobility_core.analysis import Baseline, Forecast
from mobility_core.analysis.simulation import SIMULATOR
from mobility_core.dataset.declarations import shareable
from mobility_core.exports import to_csv
from mobility_core.exports.formats import forecast_files
from mobility_core.figures import Map, Scale, camera, forecasts
from mobility_core.figures.answers import TOP
from mobility_core.figures.colours import count
from mobility_core.memo import memoized
from mobility_core.workspace.scenarios import file_name

stage = open_page(
    "What if",
    "Click a place, and change something there. A forecast starts from the same counted trips "
    "that the Export page offers. Scenarios are kept with the data set.",
)
opened, everything = session.current_dataset(), tables.shares_everything()
with st.spinner("Counting today's trips…", show_time=True):
    today = memoized(Baseline.of, opened.data, None, everything)


def forecast(scenario: Scenario) -> Forecast:
    simulator = None
    if scenario.habits:
        simulator = fitting.final(opened.data, SIMULATOR) or wait(stage, opened)
    with st.spinner("Sharing out the trips…", show_time=True):
        return memoized(Baseline.forecast, today, scenario, simulator)


def name_of(cell: int) -> str:
    """The name as in the downloads, which says if places with few people were merged into it."""
    name = today.flows.places["place"].get(cell)
    return opened.name(cell) if name in (None, opened.cells["place"][cell]) else name


def show_today() -> Map:
    arrivals = pd.Series(today.flows.arrivals, today.flows.places.index)
    top, values = arrivals.nlargest(TOP), arrivals.reindex(opened.cells.index)
    scale = Scale.spanning("Trips that end in each place", arrivals, count, decades=3)
    drawn = Map(opened.data.cells, values, scale, "Arrivals today", ranked=top.index.tolist())
    drawn = replace(drawn, rank_names=[*map(name_of, drawn.ranked)])
    panel.finding("Today there are {} trips.", f"{arrivals.sum():,.0f}")
    panel.aside("Click a place, on the map or below, and then make a change.")
    panel.places(opened, drawn, {"Arrivals": top.map(count)}, top, lambda id: Choices(cell=id))
    return drawn


def show_changes(found: Forecast) -> Map:
    first, *others = forecasts.findings(found)
    panel.finding(*first)
    for sentence in others:
        panel.aside(*sentence)
    view = controls.switch("List", "change", forecasts.views(found))
    drawn, top = forecasts.change_map(found, view)
    marked, names = session.marked_cell(opened), [*map(name_of, drawn.ranked)]
    drawn, figures = replace(drawn, marked=marked, rank_names=names), top[["Change", "Today"]]
    heading = forecasts.heading(found, view)
    panel.places(opened, drawn, figures.to_dict("list"), top["change"], heading=heading)
    offer_downloads(found)
    return drawn


def offer_downloads(found: Forecast) -> None:
    def matrix(ending: str) -> io.BytesIO:
        _, write = next(forecast_files(found.before, found.after, PurePath(f"trips{ending}")))
        write(file := io.BytesIO())
        return file

    def time_shares() -> bytes:
        table = found.time_shares()
        return to_csv(table if everything else shareable(table, opened.data))

    stem = file_name(found.scenario).removesuffix(".json")
    with st.container(horizontal=True):
        tables.button("Matrix (CSV)", partial(matrix, ".csv"), f"{stem}-trips.csv")
        tables.button("Matrix (OMX)", partial(matrix, ".omx"), f"{stem}-trips.omx")
        tables.button("Places", partial(to_csv, found.zones), f"{stem}-places.csv")
        if found.scenario.habits:
            tables.button("Time shares", time_shares, f"{stem}-time-shares.csv")
        tables.button("Scenario", found.scenario.to_json, file_name(found.scenario))
        st.page_link("views/export.py", label="Report", icon=":material/description:")


def compare() -> None:
    table = analysis.compare_forecasts(map(forecast, tried)).round(3).round({"trips": 0})
    repeats = table.groupby(level=0).cumcount().items()  # column names must be unique
    table.index = pd.Index(f"{name} ({n + 1})" if n else name for name, n in repeats)
    st.dataframe(table.rename(columns=lambda name: name.replace("_", " ").capitalize()).T)


def test_new_zones() -> None:
    scores = session.memoized_with_progress(analysis.new_zone_scores, today)
    panel.aside(
        "Each of {} zones was removed, and forecast from its position and totals. On average {} of "
        "its trips were placed right (CPC), against {} for a copy of the nearest zone.",
        f"{len(scores):,}",
        *scores[["cpc", "cpc_copying"]].mean().map("{:.0%}".format),
    )
    headings = {"place": "Zone", "cpc": "Forecast", "cpc_copying": "Copy"}
    st.dataframe(scores[list(headings)].round(2).rename(columns=headings), hide_index=True)


editor = ScenarioEditor(opened, forecast)
choose = partial(session.choose_cell, opened)
controls.search_box(opened, choose)
editor.offer_changes(cell := session.chosen_cell(opened), name_of)
try:
    found = forecast(editor.scenario)
except InputError as error:
    show_error(error)
    wait(stage, opened)
drawn, bounds = show_changes(found) if found.scenario.changes else show_today(), opened.bounds
if found.scenario.changes and opened.data.checkins.has_people and drawn.ranked:
    bounds = camera.around(opened.data.cells, drawn.ranked, always=drawn.ranked)
drawn = replace(drawn, outlined=[cell], bounds=bounds)
show_maps(stage, opened, drawn, on_click=choose, note="Click a place to choose it.")

tried = [each for each in editor.saved.values() if each.changes]
extras = {"Compare scenarios": compare} if tried else {}
if not opened.data.checkins.has_people:
    extras["How well are new zones forecast?"] = test_new_zones
for label, show in extras.items():
    if (box := st.expander(label, key=label, on_change="rerun")).open:
        with box, show_input_errors():
            show()
controls.caption(*found.notes)
