"""The current data set with another protocol, split, slice or horizon."""

import streamlit as st

from dashboard.state.session import OpenedDataset
from mobility_core import Dataset
from mobility_core.evaluation import held_out_queries
from mobility_core.memo import memoized


def variant(
    opened: OpenedDataset,
    protocol: str = "all",
    slice: str = "",
    horizon: str | None = None,
    split: str | None = None,
) -> Dataset:
    """Raises InputError if the variant has no rows to train on, or none to test on."""
    with st.spinner("Preparing the data…", show_time=True):
        return memoized(_prepared, opened, protocol, slice, horizon, split)


def _prepared(
    opened: OpenedDataset, protocol: str, slice: str, horizon: str | None, split: str | None
) -> Dataset:
    data = opened.data.variant(protocol=protocol, slice=slice, horizon=horizon, split=split)
    data.domain  # noqa: B018 - raises if there is nothing to learn from
    if protocol != "all":
        held_out_queries(data)
    return data
