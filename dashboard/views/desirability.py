"""How strongly each place draws people, beside how busy it is."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.state.choices import Choices
from dashboard.widgets import controls, fitting, panel, ranges, tables
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import DEFAULT_MODEL, analysis
from mobility_core.analysis.uncertainty import with_ranges
from mobility_core.figures.answers import ranking_map
from mobility_core.figures.colours import count, multiple, times
from mobility_core.memo import memoized


def show_effects(effects: pd.DataFrame) -> None:
    sure = effects["verdict"] != "no detectable effect"
    for row in effects[sure].itertuples():
        factor, low, high = (f"{each - 1:+.0%}" for each in (row.factor, row.low, row.high))
        panel.aside(f"{{}}, {{}}: {{}} pull ({low} to {high}).", row.attribute, row.step, factor)
    if not sure.all():
        panel.aside("No detectable effect: {}.", ", ".join(effects["attribute"][~sure]))
    if effects.empty:
        panel.aside("There are too few zones or attributes to tell.")
    st.caption(
        "Each effect holds the location and the other attributes fixed. "
        "These are associations, and need not be causes."
    )


stage = open_page(
    "Desirability",
    "How strongly a place draws people who move, once distance is allowed for. A place can be "
    "busy just because it is near everything; a desirable one is worth a journey.",
)
opened = session.current_dataset()
with controls.search_and_settings(opened):
    ranges.offer()
measures = {"desirability": "Desirable", "checkins": "Busy", "both": "Side by side"}
measure = controls.switch("Map", "measure", measures)
model = fitting.early(opened.data, DEFAULT_MODEL) or wait(stage, opened)

table = memoized(analysis.desirability, model, opened.data)
chosen = opened.cell_of(session.choices().cell)
shown = ["desirability", "checkins"] if measure == "both" else [measure]
maps = [replace(ranking_map(opened.data, table, each), marked=chosen) for each in shown]
maps[1:] = [replace(each, bounds=maps[0].framed) for each in maps[1:]]
few = f"Faint places have fewer than {analysis.MIN_PEOPLE} visitors."
show_maps(stage, opened, *maps, on_click=partial(session.choose_cell, opened), note=few)

top, visits = table.loc[list(maps[0].ranked)], opened.words.visits
first = top.iloc[0]
if measure == "checkins":
    sentence = f"{{}} is the busiest, with {{}} {visits}."
    panel.finding(sentence, opened.name(first.name), count(first["checkins"]))
else:
    sentence = "{} draws people {} as strongly as a typical place, at the same distance."
    panel.finding(sentence, opened.name(first.name), multiple(first["desirability"]))
if chosen is not None and chosen != top.index[0]:
    own = table.loc[chosen]
    figures = opened.name(chosen), times(own["desirability"]), count(own["checkins"])
    panel.aside(f"{{}} has a pull of {{}}, and {{}} {visits}.", *figures)

if sure := ranges.if_wanted(opened.data, DEFAULT_MODEL):
    pulls = partial(memoized, analysis.desirability)
    margins = analysis.margins(sure, lambda refit: pulls(refit, opened.data)["desirability"])
    table = with_ranges(table, margins, "checkins")
for each, drawn in zip(shown, maps, strict=True):
    top = table.loc[list(drawn.ranked)]
    pull = {"Pull": top["desirability"].map(times), **ranges.column(top, times)}
    busy = {visits.capitalize(): top["checkins"].map(count)}
    columns = busy | pull if each == "checkins" else pull | busy
    heading = "Busiest" if each == "checkins" else "Most desirable"
    panel.places(opened, drawn, columns, top[each], lambda id: Choices(cell=id), heading)
tables.download(table, "desirability", opened.data)
if opened.data.has("attributes"):
    why = st.expander("What makes a zone desirable", key="effects", on_change="rerun")
    with why:
        if why.open and (explaining := fitting.final(opened.data, "attributes")):
            show_effects(analysis.attribute_effects(explaining))
method = "Pull is a place's desirability divided by that of the median place."
if opened.data.checkins.has_people:
    method += (
        " A place's two most frequent visitors count only as much as the third, so one person's "
        "home cannot top the list."
    )
st.caption(method)
