"""Two parts of the day, the week or the year, and the places that changed between them."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from dashboard.state import datasets, session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, panel, slice_picker, tables
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import analysis
from mobility_core.figures import Map, Scale
from mobility_core.figures.answers import TOP
from mobility_core.figures.colours import percent
from mobility_core.figures.words import counted, kilometres
from mobility_core.memo import memoized


def contrast(opened: OpenedDataset, first: str, second: str, source: int | None) -> pd.DataFrame:
    a, b = (datasets.variant(opened, slice=text) for text in (first, second))
    return analysis.contrast(a, b, source)


stage = open_page(
    "Times",
    "Morning against evening, weekdays against weekends, or before an event against after it. "
    "These are counts of what was observed, by local time.",
)
opened = session.current_dataset()
words = opened.words
if not opened.data.checkins.has_times:
    st.info("This file has no times to compare.", icon=":material/block:")
    wait(stage, opened)
from_here = session.choices().share == "from"
point_to = (
    partial(session.choose_cell, opened)
    if from_here
    else lambda cell: session.choose(marked=opened.id_of(cell))
)
settings = controls.search_and_settings(opened, point_to)
with controls.row():
    texts = slice_picker.choose_two(opened, settings)
    views = {"both": "Side by side", "change": "Change"}
    view = controls.select("Show", "times", views, label_visibility="collapsed", width=135)
with settings:
    shares = {"all": f"All {words.visits}", "from": f"The {words.moves} from the chosen place"}
    controls.select("Each place's share of", "share", shares)

slices = [datasets.variant(opened, slice=text) for text in texts]
a, b = (text or "all times" for text in texts)
source = session.chosen_cell(opened) if from_here else None
whole = words.visits if source is None else f"{words.moves} from {opened.name(source)}"
table = memoized(contrast, opened, *texts, source)
changes = table[table["changed"]]
top = changes.nlargest(TOP, "effect_size")

drawn = Map(
    opened.data.cells,
    table["ratio"].where(table["changed"]),
    Scale.around_one(f"Share in {b}, against that in {a}", [2, *changes["ratio"]]),
    f"What changes from {a} to {b}",
    source=source,
    ranked=top.index.tolist(),
    marked=opened.number(session.choices().marked),
)
if top.empty:
    drawn = replace(drawn, bounds=opened.bounds)
if view == "change" and len(top):
    note = "Grey places changed by no more than chance."
    show_maps(stage, opened, drawn, on_click=point_to, note=note)
else:
    scale = Scale.spanning(f"Share of the {whole}", table[["a", "b"]], percent)
    each = partial(
        replace,
        drawn,
        scale=scale,
        faded=table["members"] < analysis.WELL_OBSERVED,
        bounds=drawn.framed,
    )
    show_maps(
        stage,
        opened,
        each(values=table["a"], title=f"A: {a}"),
        each(values=table["b"], title=f"B: {b}"),
        on_click=point_to,
    )

if top.empty:
    panel.finding("No place changed by more than chance could explain, with this many people.")
else:
    first = top.iloc[0]
    figures = opened.name(first.name), percent(first["a"]), a, percent(first["b"]), b
    panel.finding("{} changes most: from {} in {} to {} in {}.", *figures)
    changed = counted(len(changes), "place")
    panel.aside("Those are its shares of the {}. {} changed beyond chance.", whole, changed)
    columns = {"A": top["a"].map(percent), "B": top["b"].map(percent)}
    panel.places(opened, drawn, columns, top["effect_size"])
tables.download(table, "slices", opened.data)

st.subheader("Travel in each", anchor=False)
labels = [f"A: {a}", f"B: {b}"]
summary = pd.DataFrame([memoized(analysis.travel_summary, each) for each in slices]).assign(
    slice=labels
)
for row in summary.itertuples():
    typical = f", and the others go about {kilometres(row.median_move_km)}" * (
        row.median_move_km > 0
    )
    panel.aside(
        f"{{}}. Of {row.transitions:,} seen, {percent(row.staying)} stay{typical}.",
        row.slice,
    )
tables.download(summary, "slice-summary", opened.data, "Download the summary")
st.caption(
    "A change must hold across people, each of whom counts once for a place, and allows for the "
    "number of places tested. This comparison also goes into the report, on the Export page."
)
