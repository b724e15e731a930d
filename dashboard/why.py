"""Why there: one chance, taken apart."""

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import charts, controls, session, tables
from dashboard.colours import percent, times
from dashboard.session import Study
from mobility_core import InputError, Model, Queries, analysis
from mobility_core.models import entry_of

LISTED = 50
MEANINGS = {
    "distance": "how far it is",
    "desirability": "its pull on everyone",
    "affinity": "its tie to this place",
    "habits": "this person's habits",
    "context": "what they just did",
}


def show_why(study: Study, model: Model, query: Queries, ranked: pd.DataFrame) -> None:
    """`ranked` has the likeliest cells first, and may have what was observed."""
    if not isinstance(model, analysis.Additive) or ranked.empty:
        return
    st.subheader(f"Why there, for {entry_of(model).name}?", anchor=False)
    left, right = st.columns([2, 3])
    place = left.selectbox(
        "Destination",
        ranked["place"].head(LISTED),
        key=_key(study, query),
        accept_new_options=True,
        help="Pick one of the likeliest, or type any place.",
    )
    try:
        cell = analysis.find_cell(study.data.cells, place)
    except InputError as error:
        session.show_error(error)
        return

    steps = analysis.explain(model, query, cell)
    steps = steps[(steps.index == 0) | (steps["log_factor"].abs() > 1e-6)]
    lines = [f"Any one of the {len(study.cells):,} cells: **{percent(steps['probability'][0])}**"]
    lines += [
        f"{term.capitalize()}, {MEANINGS[term]}: **{times(factor)}**"
        for term, factor in zip(steps["term"][1:], steps["factor"][1:], strict=True)
    ]
    name = controls.plain(study.cells["place"][cell])
    lines.append(f"{name}, with staying counted in: **{percent(steps['probability'].iloc[-1])}**")
    with left:
        st.markdown("\n".join(f"- {line}" for line in lines))
        if "transitions" in ranked:
            seen = ranked.reindex([cell], fill_value=0).iloc[0]
            st.caption(f"Seen {seen['transitions']:,} times, made by {seen['people']:,} people.")
        personal = len(query.sequences) > 1
        tables.download(steps, "why", study.data, personal=personal)
    right.plotly_chart(charts.factor_bars(steps[1:]))


def ask_about(study: Study, query: Queries, cell: int) -> None:
    st.session_state[_key(study, query)] = study.cells["place"][cell]


def _key(study: Study, query: Queries) -> str:
    """A new question starts again from its own likeliest answer."""
    asked = query.sources, query.sequences.time_s[-1:], query.elapsed_s
    return f"why-{study.key}-{np.concatenate(asked).tolist()}"
