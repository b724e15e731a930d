"""Asking which of several readings of a file is meant, with a preview of each."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.widgets.errors import explained, message_of
from mobility_core import CheckIns, InputError, ReadOptions
from mobility_core.checkins import AmbiguousError
from mobility_core.workspace import Upload

QUICK_BYTES = 20_000_000  # a larger file is read for a preview only on request
ANSWERS_PER_ROW = 3


def ask(file: Upload, error: AmbiguousError) -> None:
    st.subheader("One question about this file", anchor=False)
    st.text(message_of(error))
    for index, answer in enumerate(error.answers):
        if index % ANSWERS_PER_ROW == 0:
            columns = st.columns(min(len(error.answers), ANSWERS_PER_ROW), border=True)
        options = replace(file.options, **answer.options)
        with columns[index % ANSWERS_PER_ROW]:
            st.text(answer.label[:1].upper() + answer.label[1:])
            st.button(
                "Read it so",
                f"answer-{index}",
                on_click=partial(_use_answer, file, options),
                type="primary",
            )
            if file.size_bytes < QUICK_BYTES or st.toggle("Preview", key=f"preview-{index}"):
                _preview(file, options)


def _use_answer(file: Upload, options: ReadOptions) -> None:
    with explained():  # callbacks run before the page does
        file.remember(options, file.cells)


def _preview(file: Upload, options: ReadOptions) -> None:
    try:
        with session.progress_bar() as progress:
            checkins = file.read(options, progress)
    except AmbiguousError as error:
        st.text(f"Another question follows: {message_of(error)}")
    except InputError as error:
        st.text(message_of(error))
    else:
        st.caption(f"{checkins.overview}.")
        st.dataframe(_first_rows(checkins), hide_index=True)


def _first_rows(checkins: CheckIns) -> pd.DataFrame:
    """The first few rows as they were read. A trip's start and end are shown in one row."""
    rows = next(checkins.batches(n_rows=8)).to_pandas()
    local = rows["time"] + pd.to_timedelta(rows["utc_offset_min"], "min")
    where = rows["lat"].map("{:.4f}".format) + ", " + rows["lon"].map("{:.4f}".format)
    for own in ("place", "place_name"):
        where = rows[own].fillna(where) if own in rows else where
    table = {
        "Who": rows["user"] if checkins.has_people else None,
        "Local time": local.dt.strftime("%d %b %Y %H:%M") if checkins.has_times else None,
        "Where": where,
    }
    shown = pd.DataFrame({name: column for name, column in table.items() if column is not None})
    if not checkins.is_trips:
        return shown[:4]
    shown = shown.rename(columns={"Where": "From"}).assign(To=where.shift(-1))
    return (shown.assign(Trips=rows["weight"]) if checkins.has_weights else shown)[::2]
