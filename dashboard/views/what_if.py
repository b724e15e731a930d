"""Close places, change their pull or the cost of distance, and see where the trips go."""

import numpy as np
import streamlit as st

from dashboard import controls, fitting, layers, session, tables
from dashboard.colours import Scale, count, times
from dashboard.maps import ink, map_and_panel, show_map
from mobility_core import analysis

PULLS = [0.0, 0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 4.0, 10.0]

controls.heading(
    "What if",
    "Click cells to select them, or search for a place. Close them or change their pull, make "
    "distance dearer, and see who gains and who loses trips.",
)
study = session.study()
cells = study.data.cells
selected: set[int] = st.session_state.setdefault(f"selected-{study.key}", set())


def select_around(cell: int) -> None:
    selected.update(np.flatnonzero(cells.distance_km(cell) <= 1.5 * cells.size_km).tolist())


first, second, third = st.columns(3)
with first:
    controls.search_box(study, "Select a place and the cells next to it", "around", select_around)
pull = second.select_slider(
    "Desirability of the selected cells",
    PULLS,
    format_func=lambda factor: times(factor) if factor else "closed",
    key="pull",
    persist_state="session",
)
cost = third.select_slider(
    "Cost of distance",
    [0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 2.0],
    1.0,
    times,
    key="cost",
    persist_state="session",
)
with st.container(horizontal=True, vertical_alignment="center"):
    st.markdown(f"Cells selected: **{len(selected):,}**", width="content")
    st.button("Clear", on_click=selected.clear, disabled=not selected)

[model] = fitting.fitted(study.data, "affinity")
table = analysis.what_if(model, dict.fromkeys(selected, pull), cost)
table = table.sort_values("change", ascending=False)
if moved := table["change"].clip(lower=0).sum():
    values = table["ratio"].sort_index()
    scale = Scale.around_one("Arrivals, as a multiple of today's", values.drop(list(selected)))
else:
    values = table["before"].sort_index()
    scale = Scale.spanning("Arrivals today", values, count, decades=3)

left, right = map_and_panel(study)
with left:
    show_map(
        study,
        "what-if",
        values,
        scale,
        over=[layers.outline_layer("selected", cells, sorted(selected), ink())],
        on_click=lambda cell: selected.symmetric_difference_update({cell}),
    )
    st.caption(
        "This assumes that as many trips start from each place as before, closed ones included, "
        "and that only their destinations change. Nobody cancels a trip or moves house."
    )
with right:
    if moved:
        st.markdown(f"**{moved:,.0f}** of {table['before'].sum():,.0f} trips end somewhere else.")
        gains, losses = st.tabs(["Gain most", "Lose most"])
        with gains:
            tables.show_table(table.query("change > 0")[:10], ["place", "before", "change"], True)
        with losses:
            tables.show_table(
                table.query("change < 0")[::-1][:10], ["place", "before", "change"], True
            )
        tables.download(table, "what-if", study.data)
    else:
        st.info("Nothing has changed yet. Select some cells, or move the cost of distance.")
