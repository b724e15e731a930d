"""Choosing a scenario and changing it. Every change is saved in the workspace at once."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import streamlit as st

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import binding, controls, cost_picker
from dashboard.widgets.errors import explained, show_input_errors
from mobility_core import Scenario
from mobility_core.analysis.scenarios.changes import Closure, DeparturesMove, HomesRemoval
from mobility_core.figures.forecasts import described
from mobility_core.workspace.scenarios import ScenarioStore

NEW = "new"  # in place of an id

# What each form returns: the label of its button, and a function that makes the changed scenario.
Form = tuple[str, Callable[[], Scenario]]


class ScenarioEditor:
    """`check` raises InputError if a scenario cannot be forecast, and the change is not saved."""

    def __init__(self, opened: OpenedDataset, check: Callable[[Scenario], object]) -> None:
        self._opened, self._check, self._file = opened, check, session.current_file()
        self._store = ScenarioStore(self._file, opened.data.cells)
        self.saved = self._store.all()
        names = {id: each.name for id, each in self.saved.items()}
        unused = next(f"Scenario {n}" for n in count(1) if f"Scenario {n}" not in names.values())
        with controls.row():
            options = names | {NEW: "A new scenario"}
            id = controls.select("Scenario", "scenario", options, label_visibility="collapsed")
            self.id, self.scenario = (id, self.saved[id]) if id != NEW else ("", Scenario(unused))
            with controls.settings():
                self._settings()

    def offer_changes(self, cell: int, name: Callable[[int], str]) -> None:
        """Show a form for a new change at `cell`, and list the changes made so far."""
        forms = {"Add": self._add, "New zone": self._new_zone}
        if self._opened.data.checkins.has_people:
            forms = {"Close": self._close, "Pull": self._pull} | forms
        forms |= {"Costs": self._costs, "Close": self._close}
        kind = controls.switch("Change", "kind", list(forms))
        if kind == "Costs":
            self._cost_file()
        with st.form(f"change-{kind}", border=False):
            label, change = forms[kind](cell)
            if st.form_submit_button(controls.plain(label), type="primary", width="stretch"):
                self._check_and_save(change)
        if self.scenario.changes:
            with controls.row():
                lines = described(self.scenario, self._opened.data.cells, name)
                st.text("\n".join(lines), width="stretch")
                undo = partial(self._save, _without_last_change(self.scenario))
                st.button("Undo", on_click=undo, icon=":material/undo:", type="tertiary")

    def _save(self, scenario: Scenario, is_new: bool = False) -> None:
        with explained():  # callbacks run before the page does
            session.choose(
                scenario=self._store.save(scenario, "" if is_new else self.id), marked=""
            )

    def _delete(self) -> None:
        """Switch to a new scenario afterwards, so that a double click does not delete two."""
        self._store.delete(self.id)
        session.choose(scenario=NEW)

    def _check_and_save(self, change: Callable[[], Scenario], is_new: bool = False) -> None:
        with show_input_errors():
            self._check(scenario := change())
            self._save(scenario, is_new)
            binding.clear_uploaders()
            st.rerun()

    def _settings(self) -> None:
        def bound(field: str) -> dict[str, Any]:
            def keep(value: Any) -> None:
                if value != "":
                    self._save(replace(self.scenario, **{field: value}))

            changing = binding.on_change(f"scenario-{field}-{self.id}", keep)
            return {"value": getattr(self.scenario, field), **changing}

        st.text_input("Name", **bound("name"))
        data = self._opened.data
        if not data.checkins.has_people:
            meaning = "When this is off, costs change who goes where, but not each zone's arrivals."
            st.toggle("Let arrivals respond to costs", help=meaning, **bound("free_arrivals"))
        elif data.has("sequences"):
            meaning = "Simulate individuals, who replace a closed place with others that they know."
            st.toggle("Follow people, with habits", help=meaning, **bound("habits"))
        st.button("Delete this scenario", on_click=self._delete, disabled=not self.id)
        key = binding.uploader_key("scenario")
        if sent := st.file_uploader("Open a saved scenario", "json", key=key):
            read = partial(Scenario.from_json, sent.getvalue(), self._store.find_costs)
            self._check_and_save(read, is_new=True)

    def _add(self, cell: int) -> Form:
        change = partial(self.scenario.add, self._opened.id_of(cell), *self._homes_and_jobs())
        return f"Add to {self._opened.name(cell)}", change

    def _new_zone(self, cell: int) -> Form:
        amounts, cells = self._homes_and_jobs(), self._opened.data.cells
        with controls.row():
            name = st.text_input("Name of the zone", "Development")
            meaning = "The share of its trips that are not new, but taken from the zones around it."
            taken = st.number_input("% from neighbours", 0, 100, 0, 10, help=meaning) / 100
        with controls.row():
            lat = st.number_input("Latitude", value=cells.lat[cell], format="%.4f")
            lon = st.number_input("Longitude", value=cells.lon[cell], format="%.4f")
        return "Add the zone", partial(self.scenario.new_zone, name, lat, lon, *amounts, taken)

    def _homes_and_jobs(self) -> tuple[int, int]:
        usual = round(self._opened.cells["checkins"].sum() / 100, -2) or 10
        with controls.row():
            jobs = st.number_input("Jobs", value=int(usual), step=100, help="Each draws one trip.")
            return st.number_input("Homes", value=0, step=100, help="Each sends one trip."), jobs

    def _pull(self, cell: int) -> Form:
        meaning = "A factor of 2 doubles the odds of choosing this place over any other."
        factor = st.number_input("Multiply its pull by", 0.01, 100.0, 2.0, 0.25, help=meaning)
        change = partial(self.scenario.scale_pull, self._opened.id_of(cell), factor)
        return f"Change the pull of {self._opened.name(cell)}", change

    def _close(self, cell: int) -> Form:
        id, here = self._opened.id_of(cell), self._opened.name(cell)
        with controls.row():
            kinds = self._opened.data.categories.tolist()
            kind = kinds and st.selectbox(
                "What closes",
                [None, *kinds],
                format_func=lambda each: f"Every {each}" if each else here,
            )
            staying = st.number_input("% who stay home", 0, 100, 0, 10) / 100
        if kind:
            return "Close", partial(self.scenario.close_category, kind, staying)
        ways = {
            "Go on, as from homes": self.scenario,
            "Start nearby, as from a station": self.scenario.move_departures(id),
            "End, as its homes are removed": self.scenario.remove_homes(id),
        }
        closed = ways[st.selectbox("The trips that start there", ways)]
        return "Close" if kinds else f"Close {here}", partial(closed.close, id, staying)

    def _costs(self, cell: int) -> Form:
        opened = self._opened
        groups = [
            f"{name}={value}"
            for name, column in opened.data.cells.attributes.select_dtypes(exclude="number").items()
            if 1 < column.nunique() <= len(column) / 3
            for value in column.dropna().unique()
        ]
        names = dict(zip(groups, groups, strict=True))
        names |= zip(opened.data.cells.ids, opened.cells["place"], strict=True)
        first, second = (
            st.multiselect(label, names, format_func=names.__getitem__, placeholder="Anywhere")
            for label in ("Between", "And")
        )
        factor = st.number_input("Multiply the costs by", 0.05, 20.0, 0.7, 0.05)
        return "Change the costs", partial(self.scenario.scale_costs, first, second, factor)

    def _cost_file(self) -> None:
        data = self._opened.data
        if not data.costs:
            if data.checkins.is_trips:
                st.caption(
                    "To try future costs, first upload today's under Costs on the Data page."
                )
            return
        meaning = (
            "Use the same layout as today's costs. A missing pair keeps today's cost, unless the "
            "file gives the opposite direction and both directions cost the same today."
        )
        label, key = "A file of future costs", binding.uploader_key("future-costs")
        if sent := st.file_uploader(label, key=key, help=meaning):
            path = self._file.keep_beside(sent.name, sent.getvalue())
            with show_input_errors():
                if answered := cost_picker.ask_about(path, data):
                    settings, _ = answered
                    self._check_and_save(partial(self.scenario.with_costs, path, **settings))


def _without_last_change(scenario: Scenario) -> Scenario:
    """A closure is undone together with the change to its departures that Close also made."""
    *kept, last = scenario.changes
    if type(last) is Closure and kept[-1:] in (
        [DeparturesMove(last.zone)],
        [HomesRemoval(last.zone)],
    ):
        kept.pop()
    return replace(scenario, changes=tuple(kept))
