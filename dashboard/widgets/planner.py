"""A planner's scenarios: new jobs, homes, zones or costs, and who gains and loses by them."""

import io
from dataclasses import replace
from functools import partial
from pathlib import PurePath

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import mobility_core as mc
from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, fitting, panel, tables
from dashboard.widgets.errors import show_error
from dashboard.widgets.stage import show_maps, wait
from mobility_core import InputError, Model, Scenario, analysis
from mobility_core.analysis import Forecast
from mobility_core.analysis.plans import Addition, Closure, NewZone
from mobility_core.exports import to_csv
from mobility_core.exports.formats import forecast_files
from mobility_core.figures import Map, Scale
from mobility_core.figures.answers import TOP
from mobility_core.figures.colours import count
from mobility_core.figures.maps import Pin
from mobility_core.memo import memoized

KINDS = ("Add", "New zone", "Costs", "Close")


def plan(stage: DeltaGenerator, opened: OpenedDataset) -> None:
    """Draw the rest of a page that `open_page` began, for flows between zones."""
    name = "gravity" if not opened.data.has("attributes") else "attributes"
    model = fitting.early(opened.data, name) or wait(stage, opened)
    scenarios, cell = _scenarios(opened), session.chosen_cell(opened)
    controls.search_box(opened, "Find a zone", "search", partial(session.choose_cell, opened))
    controls.search_outcome("search")
    _editor(opened, model, cell)
    try:
        with st.spinner("Sharing out the trips…"):
            found = _forecast(model, scenarios[-1])
    except InputError as error:
        show_error(error)
        wait(stage, opened)
    _list_changes(scenarios)

    zones = found.zones.reindex(range(len(opened.data.cells)))
    scale = Scale.spanning(
        "Trips that end in each zone", zones["before"].dropna(), count, decades=3
    )
    drawn = Map(
        opened.data.cells,
        zones["before"],
        scale,
        "Arrivals today",
        outlined=[cell],
        marked=cell,
        bounds=opened.bounds,
    )
    if scenarios[-1].changes:
        drawn = _answer(opened, found, drawn)
    else:
        panel.finding("Today there are {} trips.", f"{found.before.sum():,.0f}")
        panel.aside(
            "Click a zone, then add jobs or homes. A job draws one trip, and a home sends one."
        )
    show_maps(
        stage,
        opened,
        drawn,
        on_click=partial(session.choose_cell, opened),
        note="Click a zone to choose it.",
    )
    _downloads(found)
    _kept(model, scenarios)
    if name == "attributes" and len(effects := analysis.attribute_effects(model)):
        with st.expander("What makes a zone desirable"):
            _show_effects(effects)
    st.caption(controls.plain(" ".join(["Today's trips come from the model.", *found.notes])))


def _scenarios(opened: OpenedDataset) -> list[Scenario]:
    """Those kept for comparing, and last the one being edited."""
    return st.session_state.setdefault(f"scenarios-{opened.key}", [Scenario("Scenario 1")])


def _forecast(model: Model, scenario: Scenario) -> Forecast:
    """Of the flows that may leave, so that the page and its downloads agree."""
    today = memoized(mc.baseline, model, None, tables.shares_everything())
    return memoized(analysis.Baseline.forecast, today, scenario)


def _editor(opened: OpenedDataset, model: Model, cell: int) -> None:
    scenarios, id, here = _scenarios(opened), opened.id_of(cell), controls.plain(opened.name(cell))
    now = scenarios[-1]
    kind = st.segmented_control(
        "Change",
        KINDS,
        default=KINDS[0],
        required=True,
        width="stretch",
        label_visibility="collapsed",
    )
    with st.form(f"change-{kind}", border=False):
        if kind == "Costs":
            first, second = _area(opened, "Between", [id]), _area(opened, "And", [])
            factor = st.number_input("Multiply the costs by", 0.05, 20.0, 0.7, 0.05)
            change, label = partial(now.scale_costs, first, second, factor), "Change the costs"
        elif kind == "Close":
            change, label = partial(now.close, id), f"Close {here}"
        else:
            with controls.row():
                jobs = st.number_input("Jobs", value=5000, step=500)
                homes = st.number_input("Homes", value=0, step=500)
            change, label = partial(now.add, id, homes, jobs), f"Add to {here}"
        if kind == "New zone":
            name = st.text_input("Name", "Development")
            with controls.row():
                lat = st.number_input("Latitude", value=opened.data.cells.lat[cell], format="%.4f")
                lon = st.number_input("Longitude", value=opened.data.cells.lon[cell], format="%.4f")
            change, label = partial(now.new_zone, name, lat, lon, homes, jobs), "Add the zone"
        if st.form_submit_button(label, type="primary", width="stretch"):
            try:  # A change that cannot be made is not kept.
                scenarios[-1] = _forecast(model, change()).scenario
            except InputError as error:
                show_error(error)


def _area(opened: OpenedDataset, label: str, default: list[str]) -> list[str]:
    """Zones, or all those that share a value of one of their columns of text."""
    texts = opened.data.cells.attributes.select_dtypes(exclude="number")
    groups = [
        f"{name}={value}"
        for name, column in texts.items()
        if 1 < column.nunique() <= len(column) / 3
        for value in column.dropna().unique()
    ]
    names = dict(zip(opened.data.cells.ids, opened.cells["place"], strict=True))
    return st.multiselect(label, [*groups, *names], default, lambda each: names.get(each, each))


def _list_changes(scenarios: list[Scenario]) -> None:
    if not (changes := scenarios[-1].changes):
        return

    def undo() -> None:
        scenarios[-1] = replace(scenarios[-1], changes=changes[:-1])

    with controls.row():
        st.text("\n".join(map(str, changes)), width="stretch")
        st.button("Undo", on_click=undo, icon=":material/undo:", type="tertiary")


def _answer(opened: OpenedDataset, found: Forecast, today: Map) -> Map:
    """Say who gains and loses, and return the map of it."""
    summary, zones = found.summary, found.zones
    trips, unit = summary.loc["trips"], opened.data.domain.unit

    def means(unit: str) -> tuple[str, str]:
        row = summary.loc[f"mean_{unit}"]
        return f"{row['before']:.2f}", f"{row['after']:.2f} {unit}"

    panel.finding("The mean trip goes from {} to {}.", *means(unit))
    if unit != "km":
        panel.aside("In a straight line, from {} to {}.", *means("km"))
    staying = (f"{summary.loc['share_staying', when]:.1%}" for when in ("after", "before"))
    panel.aside(
        "There are {} trips, against {} today. {} stay in their zone, against {}; "
        "lengths leave those out.",
        f"{trips['after']:,.0f}",
        f"{trips['before']:,.0f}",
        *staying,
    )
    gaining = (
        controls.switch("List", "change", {"gain": "Gain most", "lose": "Lose most"}) == "gain"
    )
    top = zones[zones["change"] >= 0.5] if gaining else zones[zones["change"] <= -0.5][::-1]
    for zone in top[top.index < 0].itertuples():
        panel.aside("{} draws {} trips.", zone.place, f"{zone.after:,.0f}")
    top = top[top.index >= 0].head(TOP)

    ratio = (zones["after"] / zones["before"].clip(lower=0.5)).reindex(range(len(today.cells)))
    changes = found.scenario.changes
    changed = opened.numbers(each.zone for each in changes if isinstance(each, Addition | Closure))
    pins = [Pin(each.zone, each.lat, each.lon) for each in changes if isinstance(each, NewZone)]
    drawn = replace(
        today,
        pins=pins,
        values=ratio,
        scale=Scale.around_one("Arrivals, against today's", ratio.drop(changed)),
        title=f"Arrivals with {found.scenario.name}",
        ranked=top.index.tolist(),
        marked=opened.number(session.choices().marked),
    )
    columns = {"Change": top["change"].map("{:+,.0f}".format), "Today": top["before"].map(count)}
    panel.places(opened, drawn, columns, top["change"], heading="Zone")
    return drawn


def _downloads(found: Forecast) -> None:
    def matrix(ending: str) -> io.BytesIO:
        _, write = next(forecast_files(found.flows, PurePath(f"trips{ending}")))
        write(file := io.BytesIO())
        return file

    with st.container(horizontal=True):
        tables.button("Matrix (CSV)", partial(matrix, ".csv"), "forecast-trips.csv")
        tables.button("Matrix (OMX)", partial(matrix, ".omx"), "forecast-trips.omx")
        tables.button("Zones", partial(to_csv, found.zones), "zones.csv")
        tables.button("Scenario", found.scenario.to_json, "scenario.json")


def _kept(model: Model, scenarios: list[Scenario]) -> None:
    def begin(scenario: Scenario) -> None:
        scenarios[:] = [*(each for each in scenarios if each.changes), scenario]

    with st.expander("Compare scenarios"):
        another = Scenario(f"Scenario {len(scenarios) + 1}")
        st.button(
            "Keep this one and start another",
            on_click=begin,
            args=[another],
            disabled=not scenarios[-1].changes,
        )
        turn = st.session_state.setdefault("scenario-uploads", 0)
        if sent := st.file_uploader("Open a saved scenario", "json", key=f"scenario-{turn}"):
            try:
                begin(_forecast(model, Scenario.from_json(sent.getvalue())).scenario)
                st.session_state["scenario-uploads"] += 1
                st.rerun()
            except InputError as error:
                show_error(error)
        if tried := [_forecast(model, each) for each in scenarios if each.changes]:
            table = analysis.compare_forecasts(tried).round(3).round({"trips": 0})
            st.dataframe(table.rename(columns=lambda name: name.replace("_", " ").capitalize()))


def _show_effects(effects: pd.DataFrame) -> None:
    sure = effects["verdict"] != "no detectable effect"
    for row in effects[sure].itertuples():
        factor, low, high = (f"{each - 1:+.0%}" for each in (row.factor, row.low, row.high))
        panel.aside(f"{{}}, {{}}: {{}} pull ({low} to {high}).", row.attribute, row.step, factor)
    if not np.all(sure):
        panel.aside("No detectable effect: {}.", ", ".join(effects["attribute"][~sure]))
    st.caption("With the other attributes and the location equal. These need not be causes.")
