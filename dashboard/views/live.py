"""A person's next place, predicted step by step by two models."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.state import datasets, session
from dashboard.widgets import controls, fitting, histories, panel, tables, why
from dashboard.widgets.journey import Journey
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import MODELS, Model, analysis
from mobility_core.figures import Map, Scale, camera, charts
from mobility_core.figures.colours import percent
from mobility_core.figures.maps import Arcs
from mobility_core.figures.words import kilometres

TRAIL = 6  # steps drawn behind the current one
LIKELY = {"0": "No outline", "50": "50%", "80": "80%", "95": "95%"}


def show_score(day: histories.Day, models: dict[str, Model], top: int) -> None:
    """A dot for each step of the day: full if the true place was among the model's first few."""
    lines = []
    for name, model in models.items():
        hits = day.ranks(model) <= top
        dots = [f'<i class="{"hit" if hit else "miss"}"></i>' for hit in hits]
        dots += ["<i></i>"] * (len(day.targets) - len(hits))
        score = f"<strong>{hits.sum()} of {len(hits)}</strong> in its top {top}"
        lines.append(f"<span>{name}</span><span>{''.join(dots)}</span><span>{score}</span>")
    st.html(f'<div class="score">{"".join(lines)}</div>')


stage = open_page(
    "Live",
    "Follow somebody through a day that the models never saw, or click out a journey of your own. "
    "The models were fitted without the last 20% of each person's history.",
)
opened = session.current_dataset()
if reason := opened.data.why_unavailable("sequences"):
    st.info(f"Live prediction is unavailable. {reason}", icon=":material/block:")
    wait(stage, opened)
data, cells = datasets.variant(opened, protocol="future"), opened.data.cells

with controls.row():
    drawing = (
        controls.switch("History", "history", {"person": "A person", "own": "Draw a journey"})
        == "own"
    )
    with controls.settings():
        names = [name for name, entry in MODELS.items() if entry.uses_history]
        name = controls.model(opened, "Model on the map", "live_a", names, "fusion")
        rival = controls.model(opened, "Model scored beside it", "live_b", names, "mssrm")
        top = int(controls.select("Places to rank", "top", ["1", "3", "5", "10", "15"], "5"))
        level = int(controls.select("Outline the fewest places that hold", "likely", LIKELY)) / 100

day, journey = None, None
if drawing:
    journey = Journey(opened)
    journey.show_buttons()
    query, route = journey.query, journey.query.sequences.cell[-TRAIL - 1 :]
else:
    day = histories.choose_day(data)
    query, route = day.query, day.cells[: day.step + 2][-TRAIL - 2 :]
history, here = query.sequences, int(query.sources[0])
answer = st.container()
with st.container():
    found = {each: fitting.early(data, each) for each in dict.fromkeys([name, rival])}
models = {each: model for each, model in found.items() if model}
name, model = next(iter(models.items()), (name, None))

now = f"{pd.Timestamp(history.local_s[-1], unit='s'):%A %H:%M}"
truth, asked = day.truth if day else None, opened.number(session.choices().marked)
drawn = Map(
    cells,
    np.full(len(cells), np.nan),
    Scale(f"Chance of being next, by {name}", 1e-3, 1, percent),
    f"{now} at {opened.name(here)}",
    source=here,
    marked=truth if asked is None else asked,
    arcs=Arcs(route[:-1], route[1:], np.arange(1, len(route)) ** 2),
)
if day:  # the camera holds still while the day is played
    visited = [*day.cells, *drawn.picked]
    seen = [*visited, *day.expected(model)] if model else visited
    drawn = replace(drawn, bounds=camera.around(cells, seen, always=visited))
if model:
    table = analysis.where_next(model, query).rename(columns={"probability": "predicted"})
    best = table.nlargest(top, "predicted")
    likely = analysis.likely_cells(model, query, level).tolist() if level else []
    drawn = replace(drawn, values=table["predicted"], ranked=best.index.tolist(), outlined=likely)
note = "Click a place to go there." if journey else "Blue: from here to where they really went."
show_maps(
    stage, opened, drawn, on_click=journey.add if journey else partial(why.mark, opened), note=note
)
if not model:
    st.stop()


def described(cell: int) -> str:
    kind = panel.detail_of(opened, cell)
    return f"{opened.name(cell)} ({kind})" if kind else opened.name(cell)


with answer:
    first, chance = best.index[0], percent(best["predicted"].iloc[0])
    if first == here:
        panel.finding(
            f"At {{}}, {name} expects them to be {{}} next ({chance}).",
            described(here),
            "here again",
        )
    else:
        panel.finding(
            f"At {{}}, {name} expects {{}} next ({chance}).", described(here), described(first)
        )
    if day:
        rank = f"{day.ranks(model)[-1]:,} of {len(cells):,}"
        outcome = described(day.truth), rank, percent(table["predicted"][day.truth])
        panel.aside("They really went to {}, which it ranked {}, at {}.", *outcome)
        show_score(day, models, top)
    away = [kilometres(km) if km else "here" for km in best["distance_km"]]
    panel.places(
        opened, drawn, {"Chance": best["predicted"].map(percent), "Away": away}, best["predicted"]
    )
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
