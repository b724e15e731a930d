"""Choosing a person's day, and a step in it, to predict from."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.widgets import controls, panel
from mobility_core import Dataset, Model, Queries
from mobility_core.arrays import Ints
from mobility_core.dataset import Part
from mobility_core.memo import memoized

MOST_LISTED = 1000  # people; any other can be typed
FEWEST_STEPS = 5  # if no day of a person has this many, they are followed by the week or month
MOST_STEPS = 16  # a day with more is split into parts
STEP_S = 2.0  # how long Play shows each step


@dataclass(frozen=True)
class Day:
    """Consecutive held-out check-ins of one person, and the step that is being predicted."""

    data: Dataset
    targets: tuple[int, ...]  # rows of `data.sequences`
    step: int  # position in `targets`

    @property
    def query(self) -> Queries:
        """The query for this step, whose history ends just before the step's target."""
        target, sequences = self.targets[self.step], self.data.sequences
        history = sequences[sequences.first[target] : target]
        return Queries.after(history, len(history) - 1)

    @property
    def truth(self) -> int:
        return int(self.data.sequences.cell[self.targets[self.step]])

    @property
    def gap_s(self) -> float:
        """The real time from the previous check-in to this step's target."""
        return float(self.data.sequences.gap_s[self.targets[self.step]])

    @property
    def cells(self) -> Ints:
        """The cell where the day starts, and then the cell of each step."""
        return self.data.sequences.cell[[self.targets[0] - 1, *self.targets]]

    def ranks(self, model: Model, told_when: bool = False) -> Ints:
        """The model's rank for the true place, at each step so far. Ties count against it."""
        return memoized(_replay, model, self.data, self.targets, told_when)[0][: self.step + 1]

    def expected(self, model: Model) -> Ints:
        """The cells that are among the model's first three at some step of the whole day."""
        return memoized(_replay, model, self.data, self.targets, False)[1]


def choose_day(data: Dataset) -> Day:
    """Choose a person and one of their days, with buttons to step through it or play it."""
    people = memoized(_people, data)
    listed, asked = list(islice(people, MOST_LISTED)), session.choices().person
    candidates = [asked, asked.strip().removeprefix("Person "), listed[0]]
    person = next(each for each in candidates if each in people)
    with controls.row():
        st.selectbox(
            "Person",
            list(dict.fromkeys([*listed, person])),
            format_func="Person {}".format,
            accept_new_options=len(people) > MOST_LISTED,
            label_visibility="collapsed",
            **controls.bound("person", person, day="", step="", marked=""),
        )
        days = _days(data, people[person])
        fullest = max(days, key=lambda day: len(set(data.sequences.cell[days[day]])))
        day = controls.select(
            "Day",
            "day",
            days.keys(),
            fullest,
            resets=["step", "marked"],
            label_visibility="collapsed",
        )
    notice = st.empty()
    if asked and person not in candidates[:2]:
        with notice:
            panel.aside("Nobody with the id {} has a held-out step to predict.", asked)
    targets, asked = days[day], session.choices().step
    step = min(int(asked), len(targets) - 1) if asked.isdecimal() else 0
    _player(step, len(targets))
    return Day(data, tuple(targets.tolist()), step)


def _player(step: int, n_steps: int) -> None:
    playing = st.session_state.get("playing", False) and step < n_steps - 1
    st.session_state["playing"] = playing

    def play_or_pause() -> None:
        st.session_state["playing"] = not playing
        _go_to(0 if step == n_steps - 1 else step)

    with controls.row():
        label, icon = ("Pause", "pause") if playing else ("Play", "play_arrow")
        st.button(
            label,
            "play",
            icon=f":material/{icon}:",
            type="primary",
            on_click=play_or_pause,
            disabled=n_steps < 2,
        )
        st.button("Back", "step-back", on_click=partial(_go_to, step - 1), disabled=step == 0)
        st.button(
            "Next", "step-on", on_click=partial(_go_to, step + 1), disabled=step == n_steps - 1
        )
        st.caption(f"Step {step + 1} of {n_steps}", text_alignment="right")
        if playing:
            _advance(step, time.monotonic())


@st.fragment(run_every=STEP_S)
def _advance(step: int, shown_at: float) -> None:
    if time.monotonic() - shown_at > STEP_S / 2:  # a fragment also runs when first drawn
        _go_to(step + 1)
        st.rerun()


def _go_to(step: int) -> None:
    session.choose(step=str(step), marked="")


def _days(data: Dataset, targets: Ints) -> dict[str, Ints]:
    """Group one person's targets by day, or by week or month if the days are too short."""
    times = pd.to_datetime(data.sequences.local_s[targets], unit="s")
    for period, form in (("D", "%a %d %b %Y"), ("W", "Week of %d %b %Y"), ("M", "%B %Y")):
        names = times.to_period(period).start_time.strftime(form)
        if names.value_counts().max() >= FEWEST_STEPS:
            break
    days = {}
    for name in names.unique():
        rows = targets[names == name]
        for part, start in enumerate(range(0, len(rows), MOST_STEPS), 1):
            label = f"{name} ({part})" if len(rows) > MOST_STEPS else name
            days[label] = rows[start : start + MOST_STEPS]
    return days


def _replay(
    model: Model, data: Dataset, targets: tuple[int, ...], told_when: bool
) -> tuple[Ints, Ints]:
    """The rank of the true cell at each step, and the top three cells of all the steps."""
    first, rows = data.sequences.first[targets[0]], np.array(targets)
    elapsed_s = data.sequences.gap_s[rows] if told_when else np.nan
    chances = model.log_probabilities(
        Queries.after(data.sequences[first : rows[-1]], rows - 1 - first, elapsed_s)
    )
    true = chances[np.arange(len(rows)), data.sequences.cell[rows]]
    return (chances >= true[:, None]).sum(axis=1), np.argsort(-chances)[:, :3].ravel()


def _people(data: Dataset) -> dict[str, Ints]:
    """The held-out rows of each person, by id. Those who move most come first."""
    targets = data.targets(Part.TEST)
    person, cell = data.sequences.person[targets], data.sequences.cell
    people, starts = np.unique(person, return_index=True)
    moves = np.add.reduceat(cell[targets] != cell[targets - 1], starts, dtype=int)
    ends = np.r_[starts[1:], len(targets)]
    most_moving = np.argsort(-moves, kind="stable")
    return {
        str(data.users[people[each]]): targets[starts[each] : ends[each]] for each in most_moving
    }
