"""The kinds of traveller that the cluster model finds."""

import pandas as pd
import streamlit as st

from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, panel, tables
from mobility_core import Model, analysis
from mobility_core.dataset.declarations import derived
from mobility_core.figures.colours import percent
from mobility_core.figures.words import length
from mobility_core.memo import memoized
from mobility_core.models.latent.cluster import MOST_TYPES


def number_of_types() -> int:
    """Choose the number of traveller types. 0 lets the model choose it."""
    numbers = {str(n): str(n) for n in range(1, MOST_TYPES + 1)}
    options = {"0": "Chosen on held-out people"} | numbers
    return int(controls.select("Number of types", "types", options))


def in_words(types: pd.DataFrame, unit: str) -> list[str]:
    habits = zip(types["staying"], types["median_move_km"], strict=True)
    return [f"{percent(stays)} stay; moves about {length(km, unit)}" for stays, km in habits]


def show_types(opened: OpenedDataset, model: Model, types: pd.DataFrame, chosen: bool) -> None:
    """Show the types' downloads. `chosen` is whether the user set the number of types."""
    if len(types) == 1 and not chosen:
        st.info(
            "There is one type of traveller here. Sorting these people into more types did not "
            "predict held-out people better than chance would."
        )
    tables.download(types, "traveller-types", opened.data, "Download the types")
    if len(types) == 1:
        return
    asking = st.expander("Which type is a person?", key="which-type", on_change="rerun")
    if not asking.open:
        return
    with asking:
        people = memoized(analysis.memberships, model, opened.data)
        user = st.selectbox(
            "Person", people.index[:1000], accept_new_options=True, help="Or type any id."
        )
        if user in people.index:
            chances = people.loc[user].sort_values(ascending=False)
            st.markdown(
                ", ".join(f"**Type {t}**: {percent(p)}" for t, p in chances.items() if p >= 0.01)
            )
        else:
            panel.aside("Nobody has the id {}.", user)
        table = derived(lambda rows: rows.add_prefix("type_").reset_index(), people)
        tables.download(table, "memberships", opened.data)
