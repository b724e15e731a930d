"""Why there: one predicted probability, as a product of factors."""

import html
from functools import partial

import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, panel, tables
from mobility_core import Dataset, Model, Queries, analysis
from mobility_core.figures.colours import PURPLE_ORANGE, percent, significant
from mobility_core.models import entry_of

DIGITS = 3  # enough for a reader who multiplies the factors to reach the answer
MEANINGS = {
    "distance": "how far it is",
    "staying": "how this place holds people",
    "competition": "the pull of the other places in reach",
    "desirability": "its pull, against a typical place's",
    "regulars": "what its most frequent visitors add",
    "affinity": "the model's estimate of their tie, smoothed over many pairs",
    "habits": "this person's own past visits",
    "context": "what they just did",
    "exploration": "how much it appeals as somewhere new",
    "kind of place": "its category, at this hour and after the last one",
    "similar people": "visits by people who share their places",
}


def show_why(
    opened: OpenedDataset, data: Dataset, model: Model, query: Queries, cell: int, moving: bool
) -> None:
    """`data` is the training data. With `moving`, probabilities are conditional on a move."""
    if not isinstance(model, analysis.Additive):
        return
    st.subheader("Why there?", anchor=False)
    if moving and cell == query.sources[0]:
        panel.aside("That is where the move starts. Choose another destination.")
    elif data.domain.regions[cell] != data.domain.regions[query.sources[0]]:
        panel.aside("Trips are kept within each {}, so none goes there.", data.within)
    else:
        steps = analysis.explain(model, query, cell, data, moving)
        shown = steps[(steps.index == 0) | (steps["log_factor"].abs() > 1e-5)]
        outcome = f"its chance, by the model “{entry_of(model).name}”"
        st.html(_product(shown, opened.name(cell), outcome, data.domain.unit))
        tables.download(steps, "why", data, "Download the factors")
    controls.search_box(opened, partial(session.mark_cell, opened), "Ask about any place", "why")


def _product(steps: pd.DataFrame, place: str, outcome: str, unit: str) -> str:
    """The factors as HTML bars either side of 1. A Plotly chart would slow every click."""

    def line(name: str, meaning: str, figure: str, width: float = 0) -> str:
        return (
            f"<span>{html.escape(name)}<small>{html.escape(meaning)}</small></span>"
            f'<div style="height: 12px; border-radius: 2px; width: {abs(width)}%; margin-left: '
            f'{50 + min(width, 0)}%; background: {PURPLE_ORANGE[-2 if width > 0 else 1]}"></div>'
            f"<strong>{figure}</strong>"
        )

    meanings = MEANINGS | ({} if unit == "km" else {"distance": f"how far it is, in {unit}"})
    start, factors = steps["factor"].iloc[0], steps.iloc[1:]
    widths = 50 * factors["log_factor"] / max(factors["log_factor"].abs().max(), 0.1)
    lines = [line("Any place", f"one of {1 / start:,.0f}, at random", percent(start, DIGITS))]
    lines += [
        line(term.capitalize(), meanings.get(term, ""), f"×{significant(factor, DIGITS)}", width)
        for term, factor, width in zip(factors["term"], factors["factor"], widths, strict=True)
    ]
    total = line(place, outcome, percent(steps["probability"].iloc[-1], DIGITS))
    return f'<div class="why">{"".join(lines)}<hr>{total}</div>'
