"""The current data set with another protocol, slice or horizon."""

from dataclasses import replace
from functools import lru_cache

import streamlit as st

from dashboard.session import Study
from mobility_core import Dataset
from mobility_core.evaluation import held_out_queries


@lru_cache(maxsize=8)
def variant(
    study: Study, protocol: str = "all", slice: str = "", horizon: str | None = None
) -> Dataset:
    """Raises InputError if that leaves nothing to learn from, or to test on."""
    data = replace(study.data, protocol=protocol, slice=slice, horizon=horizon)
    data.domain  # noqa: B018 - raises if there is nothing to learn from
    if protocol != "all":
        held_out_queries(data)
    return data


def usable(study: Study, **changes: str) -> Dataset:
    """The `variant`, for a page. It takes a moment on a large file."""
    with st.spinner("Preparing the data…"):
        return variant(study, **changes)
