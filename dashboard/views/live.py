"""A person's next place, predicted step by step by two models."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.state import datasets, session
from dashboard.widgets import binding, controls, fitting, histories, panel, tables, when, why
from dashboard.widgets.journey import Journey
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import MODELS, Model, Queries, analysis
from mobility_core.dataset.dataset import MOST_PLACES
from mobility_core.durations import format_duration
from mobility_core.figures import Map, Scale, camera, charts
from mobility_core.figures.colours import percent
from mobility_core.figures.maps import Arcs
from mobility_core.figures.words import kilometres

TRAIL = 6  # steps drawn behind the current one
HISTORIES = {"person": "A person", "own": "Draw a journey"}
LIKELY = {"0": "No outline", "50": "50%", "80": "80%", "95": "95%"}
CANDIDATES = 40  # only this many point places are coloured, or they would hide each other


def show_score(day: histories.Day, models: dict[str, Model], top: int, told_when: bool) -> None:
    """A dot for each step of the day: full if the true place was among the model's first few."""
    scored = {name: day.ranks(model) for name, model in models.items()}
    for name, model in models.items():
        if told_when and MODELS[name].uses_elapsed:
            scored[f"{name} with times"] = day.ranks(model, told_when)
    lines = []
    for name, ranks in sorted(scored.items()):
        hits = ranks <= top
        dots = [f'<i class="{"hit" if hit else "miss"}"></i>' for hit in hits]
        dots += ["<i></i>"] * (len(day.targets) - len(hits))
        score = f"<strong>{hits.sum()} of {len(hits)}</strong> in its top {top}"
        lines.append(f"<span>{name}</span><span>{''.join(dots)}</span><span>{score}</span>")
    st.html(f'<div class="score">{"".join(lines)}</div>')


def switch_places(to_venues: bool) -> None:
    """Keep the same person and day, but forget the place ids, which now mean other places."""
    same = {name: st.session_state.get(name, "") for name in ("person", "day")}
    session.choose(venues=to_venues, marked="", journey=(), **same)


def clock(local_s: float) -> str:
    return f"{pd.Timestamp(round(local_s), unit='s'):%A %H:%M}"


stage = open_page(
    "Live",
    "Follow somebody through a day that the models never saw, or click out a journey of your own. "
    "The models were fitted without the last 20% of each person's history.",
)
opened = session.current_dataset()
if reason := opened.data.why_unavailable("sequences"):
    wait(stage, opened, f"Live prediction is unavailable. {reason}")

with controls.row():
    drawing = controls.switch("History", "history", HISTORIES) == "own"
    settings = controls.settings()
following, asking = st.container(), controls.row()
when_slot = asking.container()
if not opened.data.is_by_place and 1 < (n_venues := opened.data.checkins.n_places) <= MOST_PLACES:
    bound = binding.showing("venues", session.choices().venues, switch_places)
    meaning = f"Predict which of the file's {n_venues:,} own places is next. No other page changes."
    if asking.toggle("Venues", help=meaning, **bound):
        opened = session.open_dataset(session.current_file(), {"by_place": True})
data, cells = datasets.variant(opened, protocol="future"), opened.data.cells
with settings:
    names = [name for name, entry in MODELS.items() if entry.uses_history]
    # A network has weights for every place, and takes very long over thousands of venues.
    usual_rival = "mssrm" if cells.has_areas else "personal-mix"
    name = controls.model(opened, "Model on the map", "live_a", names, "fusion")
    rival = controls.model(opened, "Model scored beside it", "live_b", names, usual_rival)
    top = int(controls.select("Places to rank", "top", ["1", "3", "5", "10", "15"], "5"))
    level = int(controls.select("Outline the fewest places that hold", "likely", LIKELY)) / 100

# The history to predict from, and the models that are ready.
day, journey = None, None
with following:
    if drawing:
        journey = Journey(opened)
        journey.show_controls()
        untimed, route = journey.query, journey.query.sequences.cell[-TRAIL - 1 :]
    else:
        day = histories.choose_day(data)
        untimed, route = day.query, day.cells[: day.step + 2][-TRAIL - 2 :]
history, here = untimed.sequences, int(untimed.sources[0])
only_new = controls.toggle(
    "Only new places", "new_places", "Rank the places that this person has not been to."
)
answer = st.container()
found = {each: fitting.early(data, each) for each in dict.fromkeys([name, rival])}
models = {each: model for each, model in found.items() if model}
name, model = next(iter(models.items()), (name, None))
with answer:
    elapsed_s = when.ask(when_slot, name, history.local_s[-1], day)
query, is_timed = Queries.after(history, untimed.rows, elapsed_s), not math.isnan(elapsed_s)
at_time = f"on {clock(history.local_s[-1] + elapsed_s)}" if is_timed else "next"

# The map. Until a model is ready, it shows only the route so far.
truth, asked = day.truth if day else None, session.marked_cell(opened)
drawn = Map(
    cells,
    np.full(len(cells), np.nan),
    Scale(f"Chance of being next, by {name}", 1e-3, 1, percent),
    f"{clock(history.local_s[-1])} at {opened.name(here)}",
    source=here,
    marked=truth if asked is None else asked,
    arcs=Arcs(route[:-1], route[1:], np.arange(1, len(route)) ** 2),
)
if day and cells.has_areas:  # the camera holds still while the day is played
    visited = [*day.cells, *drawn.picked]
    seen = [*visited, *day.expected(model)] if model else visited
    drawn = replace(drawn, bounds=camera.around(cells, seen, always=visited))
if model:
    unvisited = analysis.new_places(model, query)
    only_new = only_new and unvisited["probability"].sum() > 0
    predict = analysis.new_places if only_new else analysis.where_next
    table, column = predict(model, query), "if_new" if only_new else "probability"
    chances = table[column]
    best = chances.nlargest(top)
    title = "Chance of being next, if the place is new" if only_new else "Chance of being next"
    shown, scale = chances, replace(drawn.scale, title=f"{title}, by {name}")
    if not cells.has_areas:
        shown = chances.nlargest(CANDIDATES)
        shown = shown[shown > shown.max() / 1000]
        title = f"{title}, for the first {len(shown)} by {name}"
        # The scale starts below the lowest value, since a dot in the palest colour is invisible.
        scale = Scale(title, shown.min() / 3, shown.max(), percent)
    likely = analysis.likely_cells(model, query, level).tolist() if level and not only_new else []
    values = shown.reindex(range(len(cells)))
    drawn = replace(drawn, values=values, scale=scale, ranked=best.index.tolist(), outlined=likely)
if drawn.marked != truth:
    note = "Blue: here, and the place that you asked about."
elif day:
    note = "Blue: from here to where they really went."
else:
    note = "Blue: where they are now."
if model and only_new:
    note += " Places where they have been have no colour."
if journey:
    note += " Click a place to go there."
on_click = journey.add if journey else partial(session.mark_cell, opened)
show_maps(stage, opened, drawn, on_click=on_click, note=note)
if not model:
    st.stop()


def with_detail(cell: int) -> str:
    kind = panel.detail_of(opened, cell)
    return f"{opened.name(cell)} ({kind})" if kind else opened.name(cell)


def destination_name(cell: int) -> str:
    return "the same place" if cell == here else with_detail(cell)


with answer:
    first, start = best.index[0], "If they go somewhere new from" if only_new else "At"
    sentence = f"{start} {{}}, {name} expects {{}} {at_time} ({percent(best[first])})."
    panel.finding(sentence, with_detail(here), destination_name(first))
    panel.aside(
        "The chance that they go somewhere new to them is {}.",
        percent(unvisited["probability"].sum()),
    )
    figures = {"If new" if only_new else "Chance": best.map(percent)}
    if is_timed:
        anytime = predict(model, untimed)[column]
        panel.aside(
            f"Not told when, it expects {{}} ({percent(anytime.max())}).",
            destination_name(anytime.idxmax()),
        )
        figures["Any time"] = anytime[best.index].map(percent)
    if day:
        went = f"{format_duration(day.gap_s)} later they really went to {{}}"
        if day.truth in chances.index:
            rank = f"{(chances >= chances[day.truth]).sum():,} of {len(chances):,}"
            went += ", a first visit" if day.truth in unvisited.index else ""
            sentence = f"{went}, which it ranked {{}}, at {{}}."
            panel.aside(sentence, with_detail(day.truth), rank, percent(chances[day.truth]))
        else:
            panel.aside(f"{went}, where they had been before.", with_detail(day.truth))
    away = [kilometres(km) if km else "here" for km in table["distance_km"][best.index]]
    panel.places(opened, drawn, figures | {"Away": away}, best)
    if day and not only_new:  # the dots are for the ranking of all places
        show_score(day, models, top, is_timed)
tables.download(table, f"prediction-{name}", data)
if journey:
    journey.show_editor()
why.show_why(
    opened, data, model, query, first if drawn.marked is None else drawn.marked, moving=False
)

for name, model in models.items():
    if hasattr(model, "attention"):
        looking = st.expander(f"What {name} looked at", key=f"attention-{name}", on_change="rerun")
        if looking.open:
            weights = model.attention(history, len(history) - 1)
            places = opened.cells["place"].to_numpy()[history.cell]
            steps = pd.DataFrame(
                {"place": places, "time": pd.to_datetime(history.local_s, unit="s")}
            )
            looking.plotly_chart(charts.attention_bars(steps.tail(len(weights)), weights))
