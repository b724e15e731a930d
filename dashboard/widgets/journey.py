"""A journey that the visitor clicks out on the map, or names stop by stop."""

import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls
from mobility_core import Queries, Sequences

Stop = tuple[int, int]  # a local time in seconds, and a cell
HOUR_S, DAY_S = 3600, 86_400


class Journey:
    """The stops are stored in the choices, in order of time. It starts at the chosen place."""

    def __init__(self, opened: OpenedDataset) -> None:
        self._opened = opened
        kept = [each.partition(" ")[::2] for each in session.choices().journey]
        stops = [
            (int(time), cell)
            for time, id in kept
            if time.isdecimal() and len(time) <= 10 and (cell := opened.cell_of(id)) is not None
        ]
        morning = int(opened.data.domain.end_s // DAY_S * DAY_S + 9 * HOUR_S)
        self._stops: list[Stop] = sorted(stops) or [(morning, session.chosen_cell(opened))]

    @property
    def query(self) -> Queries:
        times, cells = zip(*self._stops, strict=True)
        return Queries.after(Sequences.of_one(cells, times), len(cells) - 1)

    def add(self, cell: int) -> None:
        """Add a stop an hour later, plus the whole hours that a flight at 600 km/h would take."""
        time, last = self._stops[-1]
        hours = 1 + int(self._opened.data.cells.distance_km(last)[cell] // 600)
        self._keep([*self._stops, (time + hours * HOUR_S, cell)])

    def show_controls(self) -> None:
        controls.search_box(self._opened, self.add, "Add a stop by name", "stop")
        with controls.row():
            for label, kept in ("Undo", self._stops[:-1]), ("Start from here", self._stops[-1:]):
                st.button(label, on_click=self._keep, args=[kept], disabled=len(self._stops) < 2)

    def show_editor(self) -> None:
        # An editor remembers its edits by row, so each state of the journey gets a new one.
        key = f"stops-{hash(tuple(self._stops))}"
        rows = [
            (self._opened.name(cell), pd.Timestamp(time, unit="s")) for time, cell in self._stops
        ]
        st.data_editor(
            pd.DataFrame(rows, columns=["Stop", "time"]),
            column_config={
                "time": st.column_config.DatetimeColumn(
                    "Local time (editable)", format="ddd D MMM YYYY, HH:mm", step=60, required=True
                )
            },
            disabled=["Stop"],
            hide_index=True,
            key=key,
            on_change=self._retime,
            args=[key],
        )

    def _retime(self, key: str) -> None:
        stops = list(self._stops)
        for row, edit in st.session_state[key]["edited_rows"].items():
            if edit.get("time"):
                time = pd.Timestamp(edit["time"]).tz_localize(None)
                stops[row] = int(time.timestamp()), stops[row][1]
        self._keep(stops)

    def _keep(self, stops: list[Stop]) -> None:
        journey = tuple(f"{time} {self._opened.id_of(cell)}" for time, cell in stops)
        session.choose(journey=journey, marked="")
