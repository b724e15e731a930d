"""Tables on pages. `st.dataframe` shows text as it is, so places and ids are safe in it."""

from typing import Any

import pandas as pd
import streamlit as st

COLUMNS: dict[str, Any] = {
    "rank": st.column_config.NumberColumn("#", width=30),
    "place": st.column_config.TextColumn("Place"),
    "origin_place": st.column_config.TextColumn("From"),
    "destination_place": st.column_config.TextColumn("To"),
    "distance_km": st.column_config.NumberColumn("km", format="%.1f"),
    "predicted": st.column_config.NumberColumn("Predicted", format="%.1f%%"),
    "observed": st.column_config.NumberColumn("Observed", format="%.1f%%"),
    "a": st.column_config.NumberColumn("A", format="%.1f%%"),
    "b": st.column_config.NumberColumn("B", format="%.1f%%"),
    "transitions": st.column_config.NumberColumn("Seen", help="Transitions in the data"),
    "people": st.column_config.NumberColumn("People"),
    "checkins": st.column_config.NumberColumn("Check-ins", format="localized"),
    "desirability": st.column_config.NumberColumn("Desirability", format="×%.1f"),
    "ratio": st.column_config.NumberColumn("Affinity", format="×%.2f"),
    "type": st.column_config.NumberColumn("Type"),
    "share": st.column_config.NumberColumn("Share of people (prior)", format="%.0f%%"),
    "staying": st.column_config.NumberColumn("Stays in the same cell", format="%.0f%%"),
    "median_move_km": st.column_config.NumberColumn("Typical move (km)", format="%,.2f"),
    "model": st.column_config.TextColumn("Model"),
    "nll": st.column_config.NumberColumn("NLL", format="%.3f", help="Nats; lower is better"),
    "parameters": st.column_config.NumberColumn("Parameters", format="compact"),
    "fit_seconds": st.column_config.NumberColumn("Fit (s)", format="%.1f"),
    **{
        f"{metric.lower()}@{k}": st.column_config.NumberColumn(f"{metric}@{k}", format="%.3f")
        for metric in ("Recall", "NDCG")
        for k in (1, 5, 10, 15)
    },
}
SHARES = ["predicted", "observed", "a", "b", "share", "staying"]


def show_table(table: pd.DataFrame, columns: list[str], ranked: bool = False) -> None:
    shown = table[columns].copy()
    shown[shown.columns.intersection(SHARES)] *= 100
    if ranked:
        shown.insert(0, "rank", range(1, len(shown) + 1))
    st.dataframe(shown, hide_index=True, column_config=COLUMNS, height="content")
