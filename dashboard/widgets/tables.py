"""Tables on pages. `st.dataframe` shows text as it is, so places and ids are safe in it."""

from functools import partial
from mimetypes import guess_type
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.column_config import NumberColumn, TextColumn

from dashboard.state import session
from dashboard.state.held_files import Maker, held
from mobility_core import Dataset
from mobility_core.dataset.declarations import rule_of, shareable
from mobility_core.evaluation.metrics import CUTOFFS
from mobility_core.exports import sharing, to_csv

METRICS = {
    "nll": "NLL",
    **{f"recall@{k}": f"Recall@{k}" for k in CUTOFFS},
    **{f"ndcg@{k}": f"NDCG@{k}" for k in CUTOFFS},
    "mrr": "MRR",
    "error_km": "Error (km)",
}
COLUMNS: dict[str, Any] = {
    "model": TextColumn("Model", pinned=True, width=160),
    "verdict": TextColumn("Against the best"),
    **{metric: NumberColumn(label, format="%.3f") for metric, label in METRICS.items()},
    "cpc": NumberColumn("CPC", format="%.3f", help="Common part of commuters, stays included"),
    "cpc_without_stays": NumberColumn("CPC without stays", format="%.3f"),
    "length_overlap": NumberColumn(
        "Overlap of trip lengths", format="%.3f", help="The common part of the two distributions"
    ),
    "mean_length": NumberColumn("Mean length", format="%.2f"),
    "observed_mean_length": NumberColumn("Observed", format="%.2f"),
    "calibration_error": NumberColumn("Calibration error", format="%.3f"),
    "new_place_recall@10": NumberColumn(
        "Recall@10 among new places",
        format="%.3f",
        help="For first visits, ranked among the places that the person had not been to",
    ),
    "first_visit_recall@10": NumberColumn("Recall@10 of first visits", format="%.3f"),
    "new_place_calibration_error": NumberColumn("Calibration error of new", format="%.3f"),
    "parameters": NumberColumn("Parameters", format="compact"),
    "fit_seconds": NumberColumn("Fit (s)", format="%.1f"),
}


def show_table(table: pd.DataFrame) -> None:
    st.dataframe(table, hide_index=True, column_config=COLUMNS, height="content")


def download(
    table: pd.DataFrame, name: str, data: Dataset, label: str = "Download the table"
) -> None:
    """A button for a table as CSV, with the privacy rules applied unless they are off."""
    everything, rule = shares_everything(), rule_of(table)
    is_refused = isinstance(rule, str) and not everything
    if everything:
        note = "Complete, with figures that may single people out."
    elif is_refused:
        note = f"{rule} To have it, switch on Download everything, in the menu at the top right."
    else:
        note = sharing.TABLE_RULE

    def csv() -> bytes:
        offered = table if everything else shareable(table, data)
        ends = offered.columns.intersection(
            ["origin", "destination"]
        )  # row numbers, written as ids
        return to_csv(offered.assign(**{end: data.cells.ids[offered[end]] for end in ends}))

    button(label, csv, f"{name}.csv", key=f"download-{name}", help=note, disabled=is_refused)


def button(label: str, content: bytes | Maker, file_name: str, **settings: Any) -> None:
    """A download button that does not rerun the page. Callable `content` is run on the click."""
    settings = {"on_click": "ignore", "type": "tertiary", "icon": ":material/download:"} | settings
    media_type = guess_type(file_name)[0] or "application/octet-stream"
    offered = partial(held, content, media_type, file_name) if callable(content) else content
    st.download_button(label, offered, file_name, media_type, **settings)


def shares_everything() -> bool:
    """Whether Download everything is on. The switch applies to one data set only."""
    return st.session_state.get("everything") == session.current_file().id
