"""Simulated people, compared with the real ones and offered as downloads."""

import io
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from dashboard.state import session
from dashboard.widgets import controls, fitting, panel, residents, tables
from dashboard.widgets.errors import message_of
from dashboard.widgets.stage import open_page, show_maps, wait
from mobility_core import InputError, Model, analysis
from mobility_core.analysis import Simulation
from mobility_core.analysis.simulation import SIMULATOR, check_data, checkins_per_person, real_days
from mobility_core.dataset.measures import MEASURES, overlap_of_halves
from mobility_core.exports.simulated import write_checkins
from mobility_core.figures import Map, Scale, charts
from mobility_core.figures.answers import TOP
from mobility_core.figures.colours import count, percent
from mobility_core.figures.simulation_charts import distribution_bars
from mobility_core.figures.words import counted
from mobility_core.memo import memoized
from mobility_core.progress import Progress

PEOPLE = (100, 300, 1000, 3000, 10_000, 30_000, 100_000)
DAYS = (1, 7, 28, 91, 365)
USUAL_CHECKINS = 60_000
MOST_CHECKINS = 2_000_000  # a download is held whole in memory
VIEWS = {"maps": "Maps", "measures": "Distributions", "residents": "Residents"}


def choose_size(model: Model, n_real: int) -> tuple[int, int]:
    """The defaults give each person a few check-ins, and up to about `USUAL_CHECKINS` in all."""
    seen = [n for n in DAYS if n <= real_days(model)]
    usual = seen[: 2 if checkins_per_person(model, 7) > 3 else 3][-1]
    with controls.row():
        select = partial(controls.select, label_visibility="collapsed")
        slot, spans = st.container(), {str(n): f"over {counted(n, 'day')}" for n in DAYS}
        days = int(select("Days", "days", spans, str(usual)))
        each = checkins_per_person(model, days)
        offered = [n for n in PEOPLE if n == PEOPLE[0] or n * each < MOST_CHECKINS]
        enough = min(USUAL_CHECKINS / each, 30 * n_real)
        usual = max(n for n in offered if n == PEOPLE[0] or n < enough)
        with slot:
            sizes = {str(n): f"{n:,} people" for n in offered}
            return int(select("People", "people", sizes, str(usual))), days


def simulated(
    model: Model, people: int, days: int, everything: bool, progress: Progress
) -> Simulation:
    return analysis.simulate(model, people, days, 0, progress, everything)


def csv_of(simulation: Simulation) -> io.BytesIO:
    write_checkins(simulation, file := io.BytesIO())
    return file


stage = open_page(
    "Simulate",
    "People who do not exist, and who check in when and where real ones would: each has a home, "
    "habits and a pace of their own. Share them in place of your data, or feed an epidemic model.",
)
opened = session.current_dataset()
model = fitting.early(opened.data, SIMULATOR) or wait(stage, opened)
job = fitting.job_for(SIMULATOR, opened.data)
# People from an unfinished fit are shown, but cannot be downloaded.
is_early = not job.fit.is_done or model is not fitting.load(job)
view = controls.switch("Show", "simulation", VIEWS)
people, days = choose_size(model, opened.data.checkins.n_users)
try:
    check_data(opened.data)
    everything = tables.shares_everything()
    simulation = session.memoized_with_progress(simulated, model, people, days, everything)
except InputError as error:
    wait(stage, opened, message_of(error))

if view == "residents":
    residents.show(stage, opened, simulation, is_early)
    st.stop()

compared = memoized(Simulation.compare, simulation, opened.data)
overlaps = analysis.agreement(compared)["overlap"]
made = count(people), count(len(simulation.people)), counted(days, "day")
panel.finding("{} simulated people make {} check-ins in {}.", *made)
panel.aside(
    "Their map overlaps the real one by {}. Two halves of the real people overlap by {}.",
    percent(overlaps["map"]),
    percent(memoized(overlap_of_halves, opened.data.sequences)),
)
others = overlaps.drop("map")
panel.aside(
    "Of the other measures, {} differs most, with an overlap of {}.",
    MEASURES[others.idxmin()].partition(" (")[0].lower(),
    percent(others.min()),
)
label, content = "Download the simulated people", partial(csv_of, simulation)
residents.offer_download(label, content, "simulated-people.csv", is_early, width="stretch")
if view == "measures":
    stage.plotly_chart(distribution_bars(compared), config=charts.CONFIG)
    rows = [panel.Row(MEASURES[name].removesuffix(" (busiest first)")) for name in overlaps.index]
    panel.ranking("Measure", rows, {"Overlap": overlaps.map(percent)}, overlaps)
    st.caption(
        "Real and simulated histories are compared over periods of the same length. The bins are "
        "deciles of the real values, and distances are between the centres of places."
    )
else:
    visits = np.bincount(simulation.people.cell, minlength=len(opened.cells))
    shares = pd.DataFrame({"Real": opened.cells["checkins"], "Simulated": visits})
    shares /= shares.sum()
    top = shares.nlargest(TOP, "Real")
    real = Map(
        opened.data.cells,
        shares["Real"],
        Scale.spanning("Share of the check-ins", shares, percent, decades=3),
        "Real people",
        ranked=top.index.tolist(),
        marked=session.marked_cell(opened),
        bounds=opened.bounds,
    )
    show_maps(
        stage, opened, real, replace(real, values=shares["Simulated"], title="Simulated people")
    )
    panel.places(opened, real, {side: top[side].map(percent) for side in top}, top["Real"])
controls.caption(*simulation.notes)
