"""The Data page's description of a file: its first rows, dropped rows and distributions."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dashboard.state import visitors
from dashboard.widgets import tables
from dashboard.widgets.errors import message_of
from mobility_core import CheckIns, Dataset
from mobility_core.analysis.profile import Distribution, Profile, profile
from mobility_core.checkins import Preview
from mobility_core.checkins.schema import ROLES
from mobility_core.dataset.declarations import about_no_one
from mobility_core.figures.colours import CATEGORIES

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
DISTRIBUTIONS = {
    "checkins_per_person": ("Check-ins per person", "", "People"),
    "gap_hours": ("Gaps", " h", "Transitions"),
    "jump_km": ("Jump lengths", " km", "Transitions"),
    "gyration_km": ("Radius of gyration", " km", "People"),
}


def first_rows(preview: Preview, taken: dict[str, str]) -> None:
    """`taken` maps each role, such as the time, to the column that was used for it."""
    if not preview.columns:
        return
    roles = {name: ROLES[role].partition(",")[0] for role, name in taken.items()}
    names = sorted(preview.columns, key=lambda name: name not in roles)
    table = {
        f"{name} → {roles[name]}" if name in roles else name: preview.columns[name]
        for name in names
    }
    st.subheader("The first rows", anchor=False)
    st.dataframe(pd.DataFrame(table).fillna(""), hide_index=True)


def how_it_was_read(data: Dataset) -> None:
    checkins = data.checkins
    st.subheader("How it was read", anchor=False)
    lines = checkins.notes
    if checkins.has_times:
        span = f"From {checkins.start:%Y-%m-%d %H:%M} to {checkins.end:%Y-%m-%d %H:%M} UTC."
        lines = [span, *lines]
    st.text("\n".join(map(message_of, lines)))
    ledger = [("Read", checkins.rows_read, "")]
    ledger += [(f"Dropped: {each.reason}", each.rows, each.examples) for each in checkins.dropped]
    ledger += [("Kept", checkins.rows_kept, "")]
    table = pd.DataFrame(ledger, columns=["Outcome", "Rows", "Such as lines"])
    st.dataframe(
        table,
        hide_index=True,
        column_config={"Rows": st.column_config.NumberColumn(format="localized")},
    )
    tables.download(about_no_one(table), "ledger", data)


def show_profile(checkins: CheckIns) -> None:
    found = _profile(checkins.fingerprint, checkins)
    st.subheader("Profile", anchor=False)
    present = [name for name in DISTRIBUTIONS if getattr(found, name)]
    for name, column in zip(present, st.columns(max(len(present), 2)), strict=False):
        title, unit, counted = DISTRIBUTIONS[name]
        values: Distribution = getattr(found, name)
        zeros = f"; {values.zeros:,.0f} at zero are not drawn" if values.zeros else ""
        column.markdown(f"**{title}**")
        column.plotly_chart(_histogram(values.bins, unit, counted), key=name)
        column.caption(f"Median {values.median:,g}{unit}{zeros}.")
    if found.hour_of_week is not None:
        st.markdown("**Hour of the week**, in local time")
        st.plotly_chart(_week(found.hour_of_week, "Trips" if checkins.is_trips else "Check-ins"))


@visitors.cached(max_entries=6, show_spinner="Profiling the data…", show_time=True)
def _profile(fingerprint: str, _checkins: CheckIns) -> Profile:
    return profile(_checkins)


def _histogram(bins: pd.DataFrame, unit: str, counted: str) -> go.Figure:
    low, high = np.log10(bins["low"]), np.log10(bins["high"])
    bars = go.Bar(
        x=(low + high) / 2,
        y=bins["count"],
        width=0.9 * (high - low),
        customdata=bins[["low", "high"]],
        hovertemplate=f"%{{customdata[0]:,.2~r}} to %{{customdata[1]:,.2~r}}{unit}: %{{y:,.0f}}",
    )
    decades = high.max() - low.min()
    powers = 10.0 ** np.arange(-8, 10, 2 if decades > 5 else 1)
    values = np.outer(powers, [1, 3] if decades < 2.5 else [1]).ravel()
    ticks, labels = np.log10(values), [f"{value:,g}{unit}" for value in values]
    return _figure(bars, counted).update_xaxes(tickvals=ticks, ticktext=labels, tickangle=0)


def _week(counts: pd.Series, counted: str) -> go.Figure:
    hours = [f"{day} {hour:02}:00" for day in DAYS for hour in range(24)]
    bars = go.Bar(y=counts, customdata=hours, hovertemplate="%{customdata}: %{y:,.0f}")
    return _figure(bars, counted).update_xaxes(tickvals=counts.index[12::24], ticktext=DAYS)


def _figure(bars: go.Bar, y_title: str) -> go.Figure:
    layout = {"height": 180, "margin": {"l": 0, "r": 0, "t": 0, "b": 0}, "yaxis_title": y_title}
    return go.Figure(bars.update(marker_color=CATEGORIES[0], name=""), layout)
