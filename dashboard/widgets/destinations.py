"""The Where next page's map, ranked list and explanation, for travel from or to one place."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import pandas as pd
from streamlit.delta_generator import DeltaGenerator

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import panel, ranges, tables
from dashboard.widgets.stage import show_maps
from dashboard.widgets.why import show_why
from mobility_core import Dataset, Model, analysis
from mobility_core.analysis.explanation import AGREED
from mobility_core.dataset.declarations import derived
from mobility_core.figures import Map, Scale
from mobility_core.figures.answers import star_map
from mobility_core.figures.colours import count, percent, times
from mobility_core.models import entry_of

VIEWS = {
    "predicted": "Predicted",
    "observed": "Observed",
    "residual": "Errors",
    "arrivals": "Arrivals",
}


@dataclass(frozen=True)
class Destinations:
    """While `model` is None, only the "observed" view can be shown."""

    opened: OpenedDataset
    data: Dataset
    model: Model | None
    view: str
    cell: int
    interval: int | None
    later: str = ""  # for a horizon: such as "a week later"

    def show(self, stage: DeltaGenerator) -> None:
        choose = partial(session.choose_cell, self.opened)
        show_maps(
            stage, self.opened, self.map, on_click=choose, note="Click a place to start there."
        )
        self._say_finding()
        self._list()
        tables.download(self.table, self.view, self.data)
        if self.model and self.view != "arrivals" and self.map.ranked:
            asked = self.map.ranked[0] if self.map.marked is None else self.map.marked
            query = self.model.domain.ask(self.cell, self.interval)
            show_why(self.opened, self.data, self.model, query, asked, moving=True)

    @cached_property
    def table(self) -> pd.DataFrame:
        if self.model:
            answer = self._answer(self.model)
            return derived(lambda rows: rows.rename(columns={"if_moving": "predicted"}), answer)
        seen = analysis.observed_from(self.data, self.cell, self.interval)
        return derived(partial(self.data.cells.to_frame().join, how="inner"), seen)

    @cached_property
    def map(self) -> Map:
        table, name, words = self.table, self.opened.name(self.cell), self.opened.words
        star = partial(star_map, self.data.cells, self.cell, inward=self.view == "arrivals")
        if self.view == "residual":
            error = (table["transitions"] - table["expected"]).abs().drop(self.cell)
            legend = f"{words.moves.capitalize()} seen, against those predicted"
            scale = Scale.around_one(legend, table["residual"][error.index[error > 1]])
            drawn = star(table["residual"], scale, f"The model's errors from {name}", error)
            drawn = replace(drawn, faded=error.reindex(table.index, fill_value=1) < 1)
        else:
            title, legend = {
                "predicted": (f"Where next from {name}", f"Share of {words.movers}, predicted"),
                "observed": (f"Seen from {name}", f"Share of {words.movers}, observed"),
                "arrivals": (f"Arrivals at {name}", "Share of the arrivals, predicted"),
            }[self.view]
            if self.later:
                title = f"{title.replace('Where next from', 'From')}, {self.later}"
            scale = Scale.spanning(legend, table.filter(["predicted", self._share_column]), percent)
            drawn = star(table[self._share_column], scale, title)
        return replace(drawn, marked=session.marked_cell(self.opened))

    @property
    def _share_column(self) -> str:
        return "observed" if self.view == "observed" else "predicted"

    def _answer(self, model: Model) -> pd.DataFrame:
        answer = analysis.arrivals_at if self.view == "arrivals" else analysis.departures_from
        return answer(model, self.data, self.cell, self.interval)

    def _say_finding(self) -> None:
        here, words = self.opened.name(self.cell), self.opened.words
        if not self.map.ranked:
            way = "to" if self.view == "arrivals" else "from"
            panel.finding(f"No {words.move} {way} {{}} was seen.", here)
            return
        top = self.table.loc[self.map.ranked[0]]
        share, there = percent(top[self._share_column]), self.opened.name(self.map.ranked[0])
        if self.view == "residual":
            sentence = "From {}, the model is furthest off for {}: {} seen, {} predicted."
            panel.finding(sentence, here, there, count(top["transitions"]), count(top["expected"]))
        elif self.view == "arrivals":
            panel.finding(
                "Of the arrivals at {} from elsewhere, {} come from {}.", here, share, there
            )
            return
        elif self.later:
            panel.finding(
                f"Of those no longer in {{}} {self.later}, {{}} are in {{}}.", here, share, there
            )
        else:
            who = "trips that leave" if words.move == "trip" else "those who leave"
            go = "went" if self.view == "observed" else "go"
            panel.finding(f"Of {who} {{}}, {{}} {go} to {{}}.", here, share, there)
        self._say_stays()

    def _say_stays(self) -> None:
        seen, stayed = self.table["transitions"].sum(), self.table["transitions"][self.cell]
        is_trips = self.opened.words.move == "trip"
        stay = "come back to it" if is_trips else "stay where they are"
        data = f"In the data, {{}} of the {seen:,} that start here"
        if not self.model:
            panel.aside(f"{data} end here again.", percent(stayed / seen))
        elif seen:
            chance = percent(self.table["probability"][self.cell])
            panel.aside(f"{{}} {stay}. {data} did.", chance, percent(stayed / seen))
        else:
            panel.aside(f"{{}} {stay}.", percent(self.table["probability"][self.cell]))
        shared = self.data.domain.cell_counts.staying(self.cell, self.interval)
        if seen and abs(shared - stayed / seen) > AGREED:
            panel.aside("The counted export gives {}, so as to single nobody out.", percent(shared))

    def _list(self) -> None:
        top = self.table.loc[list(self.map.ranked)]
        seen = {"Seen": top["transitions"].map(count)}
        if self.view == "residual":
            columns = {
                "Factor": top["residual"].map(times),
                **seen,
                "Predicted": top["expected"].map(count),
            }
            panel.places(self.opened, self.map, columns, top["transitions"] - top["expected"])
            return
        entry = self.model and entry_of(self.model)
        can_resample = entry and entry.family == "latent" and self.view != "observed"
        if entry and can_resample and (sure := ranges.if_wanted(self.data, entry.name)):
            top = top.join(analysis.margins(sure, lambda refit: self._answer(refit)["if_moving"]))
        columns = {self._share_column.capitalize(): top[self._share_column].map(percent)}
        if self.view != "observed":
            columns |= ranges.column(top, percent) or {"Observed": top["observed"].map(percent)}
        panel.places(self.opened, self.map, columns | seen, top[self._share_column])
