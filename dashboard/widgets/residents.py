"""Where the simulated residents of a place spend their time, beside the real ones."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.state import session
from dashboard.state.held_files import Maker
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls, panel, tables
from dashboard.widgets.stage import show_maps, wait
from mobility_core import analysis
from mobility_core.analysis import Simulation
from mobility_core.dataset.homes import FEWEST_RESIDENTS
from mobility_core.exports import to_csv
from mobility_core.figures import Scale
from mobility_core.figures.answers import star_map
from mobility_core.figures.colours import percent
from mobility_core.figures.words import counted
from mobility_core.memo import memoized

DRAWS = 20
NOT_YET = "These people come from an unfinished fit. When it ends, show the finished simulator."


def show(
    stage: DeltaGenerator, opened: OpenedDataset, simulation: Simulation, is_early: bool
) -> None:
    choose = partial(session.choose_cell, opened)
    controls.search_box(opened, choose)
    home, everyone = session.chosen_cell(opened), memoized(analysis.time_shares, simulation, DRAWS)
    if not session.choices().cell:
        [home] = opened.cells_of([everyone["home"][everyone["residents"].idxmax()]])
    table = everyone[everyone["home"] == opened.id_of(home)]
    residents = table["residents"].max() if len(table) else 0
    if residents < FEWEST_RESIDENTS:
        sentence = "{} has {}: too few to tell where they go."
        panel.finding(sentence, opened.name(home), counted(residents, "simulated resident"))
        panel.aside("Simulate more people, or choose larger places on the Data page.")
        _offer(everyone, is_early)
        wait(stage, opened)

    table = table.set_axis(opened.cells_of(table["destination"]))
    away = table["share"].drop(home, errors="ignore").reindex(opened.cells.index)
    scale = Scale.spanning("Share of their time", away, percent)
    title = f"Where simulated residents of {opened.name(home)} spend their time"
    drawn = star_map(opened.data.cells, home, away, scale, title)
    drawn = replace(drawn, marked=session.marked_cell(opened))
    show_maps(stage, opened, drawn, on_click=choose, note="Click a place.")

    real = memoized(analysis.time_shares, opened.data)
    real = real[real["home"] == opened.id_of(home)]
    counted_shares = real.set_index("destination")["share"]
    table = table.assign(real=table["destination"].map(counted_shares).fillna(0))
    top, own = table.loc[list(drawn.ranked)], table["share"].get(home, 0)
    sentence = "Simulated residents of {} spend {} of their time there."
    panel.finding(sentence, opened.name(home), percent(own))
    columns = {"Simulated": top["share"].map(percent)}
    if len(real):
        panel.aside(
            "It has {}, with {} of their time there. Export has the real people's table.",
            counted(real["residents"].max(), "real resident"),
            percent(counted_shares.get(opened.id_of(home), 0)),
        )
        columns["Real"] = top["real"].map(percent)
    panel.places(opened, drawn, columns, top["share"])
    _offer(everyone, is_early)
    st.caption(
        "Each person is assumed to stay in a place until their next check-in. A real person's home "
        "is where they spend most nights. The other views show the same simulated people."
    )


def _offer(shares: pd.DataFrame, is_early: bool) -> None:
    label = f"**simulated-time-shares.csv**: all these people, with {DRAWS} draws"
    offer_download(label, partial(to_csv, shares), "simulated-time-shares.csv", is_early)


def offer_download(
    label: str, content: Maker, file_name: str, is_early: bool, **settings: str
) -> None:
    """A download button that is disabled while the people come from an unfinished fit."""
    help = NOT_YET if is_early else None
    tables.button(
        label, content, file_name, type="secondary", disabled=is_early, help=help, **settings
    )
