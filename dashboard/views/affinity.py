"""Ties between places, beyond distance and desirability."""

from functools import partial

import numpy as np
import streamlit as st

from dashboard import controls, fitting, layers, session
from dashboard.colours import GREEN, Scale
from dashboard.maps import show_map
from dashboard.tables import show_table
from mobility_core import analysis

ENOUGH_TRAVELLERS = 100
TOP = 10

controls.heading(
    "Affinity",
    "Which places exchange more people (orange) or fewer (purple) than their distance and "
    "desirability explain, through a shared country, language or line of transport.",
)
study = session.study()
with st.columns(3)[0]:
    cell = controls.place(study, "Place")
[model] = fitting.fitted(study.data, "affinity")

name = controls.plain(study.cells["place"][cell])
arriving, leaving = analysis.travellers(study.data, cell)
if min(arriving, leaving) < ENOUGH_TRAVELLERS:
    st.warning(
        f"Only {arriving:,} people came to {name} from another cell, and {leaving:,} left it. "
        "That is too few for steady maps: other people would give another pattern."
    )

ratios = np.exp(analysis.affinities(model, cell)[["to", "from"]])
ratios.loc[cell] = np.nan
thin = study.cells["people"] < analysis.WELL_OBSERVED
scale = Scale.around_one("Travel, as a multiple of what is otherwise expected", ratios[~thin])
for column, direction in zip(st.columns(2), ratios, strict=True):
    with column:
        st.subheader(f"{direction.capitalize()} {name}", anchor=False)
        show_map(
            study,
            f"affinity-{direction}",
            ratios[direction],
            scale,
            faded=thin,
            over=[layers.outline_layer("chosen", study.data.cells, cell, GREEN)],
            on_click=partial(session.choose_cell, study),
            paired=True,
        )
st.caption(
    "×1 is a log-affinity of zero. "
    f"Cells with fewer than {analysis.WELL_OBSERVED} visitors are faded."
)

pairs = analysis.affinity_pairs(model, study.data)
pairs["ratio"] = np.exp(pairs["affinity"])
rule = f"10 transitions or more, by at least {analysis.WELL_OBSERVED} people"
if pairs.empty:
    st.info(f"No pair of places is observed well enough to rank. That takes {rule}.")
    st.stop()
half = min(TOP, (len(pairs) + 1) // 2)
rankings = {"Strongest ties": pairs[:half], "Weakest ties": pairs[half:][::-1][:TOP]}
for column, (title, rows) in zip(st.columns(2), rankings.items(), strict=True):
    with column:
        st.subheader(title, anchor=False)
        show_table(rows, ["origin_place", "destination_place", "ratio", "transitions", "people"])
st.caption(f"Among the {len(pairs):,} pairs with {rule}.")
