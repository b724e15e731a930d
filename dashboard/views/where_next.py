"""From one place, where the next check-in will be."""

from functools import partial

import numpy as np
import streamlit as st

from dashboard import controls, fitting, layers, session
from dashboard.colours import ACCENT, Scale, percent
from dashboard.maps import map_and_panel, show_map
from dashboard.tables import show_table
from mobility_core import MODELS, Queries, analysis

TOP = 10

controls.heading(
    "Where next", "Somebody checks in here. Where is their next check-in? Click any cell to ask."
)
study = session.study()
data = study.data

first, second, third = st.columns(3)
with third:
    names = [name for name, entry in MODELS.items() if entry.family != "network"]
    name = controls.model("Model", names, "latent", key="where-next-model")
with first:
    source = controls.place(study, "Place")
with second:
    interval = controls.interval(study, disabled=not MODELS[name].uses_elapsed)

[model] = fitting.fitted(data, name)
query = Queries.from_cells(source, data.domain.end_s, controls.elapsed_s(study, interval))
table = analysis.where_next(model, query).join(analysis.observed_from(data, source, interval))
table["predicted"] = table["if_moving"]
table["observed"] = analysis.if_moving(table["transitions"].to_numpy(), source)
seen, stayed = table["transitions"].sum(), table["transitions"][source]

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.metric("From", controls.plain(table["place"][source]), width="content")
    st.space("stretch")
    st.metric("Chance of staying", percent(table["probability"][source]), width="content")
    observed = percent(stayed / seen) if seen else "–"
    st.metric(f"Observed, in {seen:,} transitions", observed, width="content")
    shown = st.segmented_control(
        "Where those who move go",
        ["predicted", "observed"],
        default="predicted",
        required=True,
        format_func=str.capitalize,
    )

left, right = map_and_panel(study)
with right:
    top = table[table[shown] > 0].nlargest(TOP, shown)
    show_table(top, ["place", "predicted", "observed", "transitions"], ranked=True)

with left:
    ends, widths = top.index.to_numpy(), 1 + 2.5 * (top[shown] / top[shown].max()).to_numpy()
    show_map(
        study,
        "where-next",
        table[shown],
        Scale.spanning(
            "Chance of going there, given a move", table[["predicted", "observed"]], percent
        ),
        over=[
            layers.arc_layer("arcs", data.cells, np.full(len(top), source), ends, widths, ACCENT),
            layers.outline_layer("source", data.cells, source),
        ],
        on_click=partial(session.choose_cell, study),
    )
    st.caption(
        "A transition is a pair of consecutive check-ins by one person in this data, which need "
        "not be one trip. Arcs lead to the places in the table."
    )
