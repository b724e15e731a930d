"""Where a place's simulated residents spend their time, and the matrix of all places."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.state import session
from dashboard.state.session import Study
from dashboard.widgets import controls, panel, ranges
from dashboard.widgets.stage import show_maps, wait
from mobility_core import analysis
from mobility_core.analysis import Simulation
from mobility_core.exports import to_csv
from mobility_core.figures import Scale
from mobility_core.figures.answers import star_map
from mobility_core.figures.colours import percent
from mobility_core.figures.words import counted
from mobility_core.memo import once

DRAWS, FEWEST_RESIDENTS = 20, 20


def show(stage: DeltaGenerator, study: Study, simulation: Simulation) -> None:
    choose = partial(session.choose_cell, study)
    controls.search_box(study, "Find a place", "search", choose)
    controls.search_outcome("search")
    home, everyone = session.chosen_cell(study), once(analysis.time_shares, simulation, DRAWS)
    table = everyone[everyone["home"] == study.id_of(home)]
    residents = table["residents"].max() if len(table) else 0
    if residents < FEWEST_RESIDENTS:
        sentence = "{} has {}: too few to tell where they go."
        panel.finding(sentence, study.name(home), counted(residents, "simulated resident"))
        panel.aside("Simulate more people, or choose larger places on the Data page.")
        _offer(everyone)
        wait(stage, study)

    table = table.set_axis(study.numbers(table["destination"]))
    away = table["share"].drop(home).reindex(study.cells.index)
    scale = Scale.spanning("Share of their time", away, percent)
    title = f"Where residents of {study.name(home)} spend their time"
    drawn = star_map(study.data.cells, home, away, scale, title)
    drawn = replace(drawn, marked=study.number(session.choices().marked))
    show_maps(stage, study, drawn, on_click=choose, note="Simulated people. Click a place.")

    own, top = table.loc[home], table.loc[list(drawn.ranked)]
    panel.finding(
        "Residents of {} spend {} of their time there.", study.name(home), percent(own["share"])
    )
    panel.aside(
        "The range is {} to {}, from {}.",
        *own[["low", "high"]].map(percent),
        counted(residents, "simulated resident"),
    )
    columns = {"Time": top["share"].map(percent), **ranges.column(top.round(3), percent)}
    panel.places(study, drawn, columns, top["share"])
    _offer(everyone)
    st.caption(
        "A person stays where they checked in until they next do, and lives where they spend most "
        "nights. Ranges allow for how few real people there are, not for the model being wrong."
    )


def _offer(shares: pd.DataFrame) -> None:
    st.download_button(
        f"**time-shares.csv**: every place's residents, with {DRAWS} draws",
        partial(to_csv, shares),
        "time-shares.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )
