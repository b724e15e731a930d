"""Ties between places, beyond distance and desirability."""

from functools import partial

import numpy as np
import streamlit as st

from dashboard import certainty, controls, fitting, layers, session, tables
from dashboard.colours import Scale
from dashboard.maps import ink, show_map
from dashboard.memo import once
from mobility_core import analysis

ENOUGH_TRAVELLERS = 100
WAYS = ["to", "from"]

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
arriving, leaving = once(analysis.travellers, study.data, cell)
if min(arriving, leaving) < ENOUGH_TRAVELLERS:
    st.warning(
        f"Only {arriving:,} people came to {name} from another cell, and {leaving:,} left it. "
        "That is too few for steady maps: other people would give another pattern."
    )

# Until the refits are in, nothing is known to be steady, and the whole map is faded.
table = analysis.affinities(model, cell).assign(to_steady=False, from_steady=False)
if sure := certainty.resampled(study.data, "affinity"):
    for way in WAYS:
        agreed = analysis.consensus(sure, lambda m, way=way: analysis.affinities(m, cell)[way])  # type: ignore[misc]
        table[way], table[f"{way}_steady"] = agreed["mean"], agreed["steady"]
ratios = np.exp(table[WAYS].drop(cell)).reindex(table.index)
thin = study.cells["people"] < analysis.WELL_OBSERVED
scale = Scale.around_one("Affinity, as a multiple of the place's average", ratios[~thin])
for column, direction in zip(st.columns(2), ratios, strict=True):
    with column:
        st.subheader(f"{direction.capitalize()} {name}", anchor=False)
        show_map(
            study,
            f"affinity-{direction}",
            ratios[direction].where(table[f"{direction}_steady"] | (sure is None)),
            scale,
            faded=thin | (sure is None),
            over=[layers.outline_layer("chosen", study.data.cells, cell, ink())],
            on_click=partial(session.choose_cell, study),
            paired=True,
        )
st.caption(
    f"×1 is a log-affinity of zero. The maps average {analysis.RESAMPLES} refits on "
    "resampled people. Grey: the refits disagree on whether it is more or less. "
    f"Faded: fewer than {analysis.WELL_OBSERVED} visitors, or the refits are not done yet."
)
tables.download(table, "affinity", study.data)

pairs = once(analysis.affinity_pairs, model, study.data)
pairs = pairs.assign(ratio=np.exp(pairs["affinity"]))
rule = f"10 transitions or more, by at least {analysis.WELL_OBSERVED} people"
if pairs.empty:
    st.info(f"No pair of places is observed well enough to rank. That takes {rule}.")
    st.stop()
rankings = dict(zip(["Strongest ties", "Weakest ties"], analysis.extremes(pairs), strict=True))
for tab, rows in zip(st.tabs(list(rankings)), rankings.values(), strict=True):
    with tab:
        tables.show_table(
            rows, ["origin_place", "destination_place", "ratio", "transitions", "people"]
        )
st.caption(f"Among the {len(pairs):,} pairs with {rule}.")
tables.download(pairs.drop(columns=["origin", "destination"]), "ties", study.data)
