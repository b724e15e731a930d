"""Two parts of the day, the week or the year, and the places that changed between them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.state import datasets, session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, panel, slice_picker, tables
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import analysis
from mobility_core.analysis.area_names import enclosing
from mobility_core.analysis.slices import cells_and_areas
from mobility_core.dataset.declarations import derived
from mobility_core.figures import Scale, answers, camera
from mobility_core.figures.colours import count, percent
from mobility_core.figures.words import counted, kilometres
from mobility_core.memo import memoized

SENTENCE = "{} had {} ({}) in A and {} ({}) in B."


def compare(
    opened: OpenedDataset, first: str, second: str, source: int | None
) -> tuple[pd.DataFrame, ...]:
    a, b = (datasets.variant(opened, slice=text) for text in (first, second))
    with st.spinner("Testing places and areas…"):
        return *cells_and_areas(a, b, source), analysis.travel_summary(a, b)


def figures(row: pd.Series) -> list[str]:
    return [count(row["count_a"]), percent(row["a"]), count(row["count_b"]), percent(row["b"])]


stage = open_page(
    "Times",
    "Morning against evening, weekdays against weekends, or before an event against after it. "
    "These are counts of what was observed, by local time.",
)
opened = session.current_dataset()
words = opened.words
if not opened.data.checkins.has_times:
    wait(stage, opened, "This file has no times to compare.")
from_here = session.choices().share == "from"
on_click = partial(session.choose_cell if from_here else session.mark_cell, opened)
settings = controls.search_and_settings(opened, on_click)
with controls.row():
    slice_picker.offer_presets(opened)
    views = {"both": "Side by side", "change": "Change"}
    view = controls.select("Show", "times", views, label_visibility="collapsed", width=135)
with settings:
    shares = {"all": f"All {words.visits}", "from": f"The {words.moves} from the chosen place"}
    controls.select("Each place's share of", "share", shares)
texts = slice_picker.enter_two(opened)

a, b = (text or "all times" for text in texts)
source = session.chosen_cell(opened) if from_here else None
whole = words.visits if source is None else f"{words.moves} from {opened.name(source)}"
with st.container():
    table, areas, summary = memoized(compare, opened, *texts, source)
marked = session.marked_cell(opened)
drawn = replace(answers.changes_map(opened.data, areas, (a, b)), source=source, marked=marked)
if areas.empty:
    drawn = replace(drawn, bounds=opened.bounds if marked is None else None)
else:
    # The finding is about the area that holds the marked place, or else the most significant one.
    lead = areas.iloc[int(np.argmax([marked in cells for cells in areas["cells"]]))]
    bounds = camera.around(
        opened.data.cells, [*lead["cells"], *drawn.ranked], always=[lead["cells"][0], *drawn.picked]
    )
    drawn = replace(drawn, outlined=lead["cells"], bounds=bounds)
if view == "change" and len(areas):
    note = "Grey places changed by no more than chance."
    show_maps(stage, opened, drawn, on_click=on_click, note=note)
else:
    scale = Scale.spanning(f"Share of the {whole}", table[["a", "b"]], percent)
    faded = table["members"] < analysis.MIN_PEOPLE
    both = replace(drawn, scale=scale, faded=faded, bounds=drawn.framed)
    map_a = replace(both, values=table["a"], title=f"A: {a}")
    map_b = replace(both, values=table["b"], title=f"B: {b}")
    show_maps(stage, opened, map_a, map_b, on_click=on_click)

if areas.empty:
    panel.finding("No place changed by more than chance could explain, with this many people.")
else:
    verb = "rose" if lead["b"] > lead["a"] else "fell"
    panel.finding(
        f"{{}} {verb} from {{}} of the {{}} in A to {{}} in B.",
        lead["place"] if len(lead["cells"]) > 1 else opened.name(lead["cells"][0]),
        percent(lead["a"]),
        whole,
        percent(lead["b"]),
    )
    size = f", over {counted(len(lead['cells']), 'place')}" if len(lead["cells"]) > 1 else ""
    panel.aside(
        f"That is {{}} against {{}}{size}, out of {count(table['count_a'].sum())} and "
        f"{count(table['count_b'].sum())}.",
        count(lead["count_a"]),
        count(lead["count_b"]),
    )
if marked is not None:
    own = table.loc[marked]
    if not own["changed"] or len(lead["cells"]) > 1:
        verdict = "It lies in that area." if own["changed"] else "Chance could explain that."
        panel.aside(f"The one place {SENTENCE} {verdict}", opened.name(marked), *figures(own))
    for name, cells in enclosing(opened.data.cells, marked).items():
        sums = table.loc[cells, ["a", "b", "count_a", "count_b"]].sum()
        panel.aside(f"Over its {len(cells):,} places, {SENTENCE}", name, *figures(sums))
top = areas[: len(drawn.ranked)]
sizes = [counted(len(cells), "place") if len(cells) > 1 else "" for cells in top["cells"]]
columns = {"A": top["a"].map(percent), "B": top["b"].map(percent)}
panel.places(opened, drawn, columns, top["effect_size"], heading="Clearest changes", details=sizes)
changes = derived(lambda rows: rows.drop(columns="cells", errors="ignore"), areas)
tables.download(changes, "changes", opened.data, "Download the changes")
tables.download(table, "slices", opened.data, "Download every place")

st.subheader("Travel in each", anchor=False)
for side, row in zip("AB", summary.itertuples(), strict=True):
    stay = f"Of {row.transitions:,} transitions, {percent(row.staying)} stay in place"
    if row.median_move_km > 0:
        stay += f", and the others go about {kilometres(row.median_move_km)}"
    panel.aside(f"{side}: {{}}. {stay}.", row.slice)
tables.download(summary, "slice-summary", opened.data, "Download the summary")
st.caption(
    "The test counts each person once in an area, so one person cannot cause a change, and it "
    "allows for the number of areas tested. The report on the Export page includes this comparison."
)
