"""Why there: one chance, taken apart."""

import html

import numpy as np
import pandas as pd
import streamlit as st

from dashboard import controls, tables
from dashboard.colours import PURPLE_ORANGE, percent, times
from dashboard.session import Study
from dashboard.troubles import show_error
from mobility_core import InputError, Model, Queries, analysis
from mobility_core.models import entry_of

LISTED = 50
MEANINGS = {
    "distance": ": how far it is",
    "desirability": ": its pull on everyone",
    "affinity": ": its tie to this place",
    "habits": ": this person's habits",
    "context": ": what they just did",
}


def show_why(study: Study, model: Model, query: Queries, ranked: pd.DataFrame) -> None:
    """`ranked` has the likeliest cells first, and may have what was observed."""
    if not isinstance(model, analysis.Additive) or ranked.empty:
        return
    st.subheader(f"Why there, for {entry_of(model).name}?", anchor=False)
    left, right = st.columns([2, 3], gap="large")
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
        show_error(error)
        return

    steps = analysis.explain(model, query, cell)
    steps = steps[(steps.index == 0) | (steps["log_factor"].abs() > 1e-6)]
    name, chances = study.cells["place"][cell], steps["probability"]
    with left:
        st.markdown(
            f"Any one of the {len(study.cells):,} cells: **{percent(chances.iloc[0])}**  \n"
            f"{controls.plain(name)}, with staying counted in: **{percent(chances.iloc[-1])}**"
        )
        if "transitions" in ranked:
            seen = ranked.reindex([cell], fill_value=0).iloc[0]
            st.caption(f"Seen {seen['transitions']:,} times, made by {seen['people']:,} people.")
        personal = len(query.sequences) > 1
        tables.download(steps, "why", study.data, personal=personal)
    right.html(_bars(steps[1:]))


def _bars(steps: pd.DataFrame) -> str:
    """Each factor as a bar away from no effect. A chart would slow every click on the map."""
    widths = 50 * steps["log_factor"] / max(steps["log_factor"].abs().max(), 0.1)
    rows = "".join(
        f"<span><strong>{html.escape(term.capitalize())}</strong>{MEANINGS.get(term, '')}</span>"
        f"<strong>{times(factor)}</strong>"
        f'<div style="height: 1.4rem; width: {abs(width)}%; margin-left: {50 + min(width, 0)}%; '
        f'background: {PURPLE_ORANGE[-2 if width > 0 else 1]}"></div>'
        for term, factor, width in zip(steps["term"], steps["factor"], widths, strict=True)
    )
    return (
        '<div style="display: grid; grid-template-columns: auto auto 1fr; gap: 0.7rem 1rem">'
        '<span></span><span></span><small style="text-align: center">'
        f"← less likely | more likely →</small>{rows}</div>"
    )


def ask_about(study: Study, query: Queries, cell: int) -> None:
    st.session_state[_key(study, query)] = study.cells["place"][cell]


def _key(study: Study, query: Queries) -> str:
    """A new question starts again from its own likeliest answer."""
    asked = query.sources, query.sequences.time_s[-1:], query.elapsed_s
    return f"why-{study.key}-{np.concatenate(asked).tolist()}"
