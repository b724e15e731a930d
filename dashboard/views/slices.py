"""Two parts of the day, the week or the year, fitted apart and compared."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import controls, fitting, layers, session, slicing, tables, variants
from dashboard.colours import Scale, percent
from dashboard.maps import ink, show_map
from dashboard.memo import once
from mobility_core import analysis

controls.heading(
    "Compare times",
    "Morning against evening, weekdays against weekends, or before an event against after it. "
    "Each slice gets its own fit, on the transitions that start in it, by local time.",
)
study = session.study()
texts = slicing.choose_two(study)
slices = [variants.variant(study, slice=text) for text in texts]
jobs = [fitting.job_for("latent", data) for data in slices]
if not fitting.all_ready(jobs):
    st.stop()
fits = [(fitting.load(job), job.fit.data) for job in jobs]
slicing.remember(study, texts)
labels = [f"{side}: {text or 'all times'}" for side, text in zip("AB", texts, strict=True)]

summary = pd.DataFrame([once(analysis.travel_summary, each) for each in slices]).assign(
    slice=labels
)
tables.show_table(summary, ["slice", "transitions", "members", "staying", "median_move_km"])
tables.download(summary, "slice-summary", study.data)

first, second = st.columns(2)
view = first.segmented_control(
    "Map", ["Desirability", "Where next"], default="Desirability", required=True
)
source, legend = None, "Share of all desirability"
if view == "Where next":
    with second:
        source, legend = controls.place(study, "From"), "Chance of going there, given a move"
table = analysis.contrast(fits[0], fits[1], source)
thin = table["members"] < analysis.WELL_OBSERVED
marks = [] if source is None else [layers.outline_layer("source", study.data.cells, source, ink())]
draw = partial(
    show_map,
    study,
    faded=thin,
    over=marks,
    on_click=partial(session.choose_cell, study),
    paired=True,
)

scale = Scale.spanning(legend, table[["a", "b"]], percent, decades=3)
for column, side, label in zip(st.columns(2), "ab", labels, strict=True):
    with column:
        st.subheader(controls.plain(label), anchor=False)
        draw(f"slice-{side}", table[side], scale)

left, right = st.columns(2)
with left:
    st.subheader("The difference", anchor=False)
    draw(
        "slice-ratio",
        table["ratio"],
        Scale.around_one("B as a multiple of A", table["ratio"][~thin]),
    )
with right:
    st.subheader("The biggest changes", anchor=False)
    gap = np.abs(table["b"] - table["a"])[~thin | thin.all()]
    tables.show_table(table.loc[gap.dropna().nlargest(10).index], ["place", "a", "b", "ratio"])
    tables.download(table, "slices", study.data)
st.caption(
    f"Cells with fewer than {analysis.WELL_OBSERVED} visitors in either slice are faded. "
    "This comparison also goes into the report, on the Export page."
)
