"""The current data set with another protocol, slice or horizon."""

from dataclasses import replace
from functools import lru_cache

import streamlit as st

from dashboard import session
from dashboard.session import Study
from mobility_core import Dataset, InputError
from mobility_core.evaluation import held_out_queries


@lru_cache(maxsize=12)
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
    """The `variant`. If there is none, the page ends here and says why."""
    try:
        with st.spinner("Preparing the data…"):
            return variant(study, **changes)
    except InputError as error:
        session.show_error(error)
        st.stop()
