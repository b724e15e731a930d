"""Horizons: where people are a fixed time later, as the matrix that an epidemic model needs."""

from pathlib import Path

import streamlit as st

from dashboard.state import datasets, session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, downloads, fitting
from mobility_core import Dataset, InputError, Model, evaluation
from mobility_core.memo import memoized
from mobility_core.models import entry_of
from mobility_core.workspace import Fit

HORIZONS = {
    "1h": "an hour later",
    "6h": "6 hours later",
    "1d": "a day later",
    "3d": "3 days later",
    "7d": "a week later",
    "14d": "2 weeks later",
    "30d": "a month later",
}
BASELINE = "regularized-histogram"


def offered(data: Dataset) -> dict[str, str]:
    """The horizons that the data is long enough for. The two shortest are always offered."""
    if not data.has("sequences"):
        return {}
    return {
        horizon: words
        for n, (horizon, words) in enumerate(HORIZONS.items())
        if n < 2 or data.domain.covers(horizon)
    }


def times(opened: OpenedDataset, with_gaps: bool) -> dict[str, str]:
    """The options of When: the next check-in, each horizon and, `with_gaps`, each interval."""
    labels, is_trips = opened.data.domain.intervals.labels, opened.words.move == "trip"
    next_one = "Trips" if is_trips else f"Next {opened.words.visit}"
    return {
        controls.ANY: "All trips" if is_trips else next_one,
        **{horizon: words.capitalize() for horizon, words in offered(opened.data).items()},
        **{gap: f"{next_one}: {gap}" for gap in labels if with_gaps and len(labels) > 1},
    }


def chosen(opened: OpenedDataset, when: str) -> tuple[Dataset, int | None]:
    """The data set and the interval that one of the `times` stands for."""
    if when in HORIZONS:
        return datasets.variant(opened, horizon=when), None
    labels = opened.data.domain.intervals.labels
    return opened.data, labels.index(when) if when in labels else None


def show_matrix(opened: OpenedDataset, data: Dataset, name: str, horizon: str) -> None:
    st.subheader(f"The matrix for {HORIZONS[horizon]}", anchor=False)
    model = fitting.final(data, name) or st.stop()
    downloads.offer(model, None, ["matrix", "flows", "places"])
    st.caption(
        "The model is fitted on pairs of one person's positions that are this long apart, give or "
        "take 25%. It does not chain shorter steps, which would ignore that people return home."
    )
    check = st.expander("Does it hold for other people?", key="check", on_change="rerun")
    if check.open:
        with check:
            _show_check(opened, model, horizon)


def _show_check(opened: OpenedDataset, model: Model, horizon: str) -> None:
    try:
        checked = datasets.variant(opened, horizon=horizon, protocol="people")
    except InputError:
        st.info("There are too few people to hold some out for a check.")
        return
    name = entry_of(model).name
    if fitting.all_ready(fitting.scoring_job(each, checked) for each in (name, BASELINE)):
        st.markdown(memoized(_verdict, checked, name, session.home()))


def _verdict(checked: Dataset, name: str, home: Path) -> str:
    ours, counts = (Fit(each, checked, home=home).results() for each in (name, BASELINE))
    gain = evaluation.paired_difference(counts, ours)
    return (
        f"The model was refitted without 20% of the people, and tested on their {len(ours):,} "
        f"pairs. Its negative log-likelihood is **{evaluation.mean_nll(ours):.3f}** nats, against "
        f"**{evaluation.mean_nll(counts):.3f}** for smoothed counts. Lower is better. The 95% "
        f"interval for the gain is {gain.low:+.3f} to {gain.high:+.3f}."
    )
