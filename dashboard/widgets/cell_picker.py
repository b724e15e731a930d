"""Choosing the cells: the file's own places, squares, hexagons, or the visitor's zones.

The workspace holds the choice. A control is set from it when they differ, and writes to it only
when the user changes that control, so neither a slow run nor another tab can undo a choice.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.state.session import OpenedDataset
from dashboard.state.setups import Layout, Setups, with_zones_of
from dashboard.widgets import binding
from dashboard.widgets.errors import explained
from mobility_core import ReadOptions
from mobility_core.dataset.sizing import CELL_SIZES_KM, suggest_cell_km
from mobility_core.space.hexagons import Hexagons
from mobility_core.workspace import Upload

OWN, SQUARES, HEXAGONS, ZONES = "The file's", "Squares", "Hexagons", "My zones"
RECOGNISE = "(recognise)"


def offer_undo(file: Upload) -> None:
    def undo() -> None:
        st.session_state["awaiting-zones"] = None
        with explained():  # callbacks run before the page does
            Setups(file).undo()

    st.button(
        "Undo",
        "undo-setup",
        help="Takes back the last change to the places, the costs, or how the file is read.",
        icon=":material/undo:",
        on_click=undo,
        disabled=not Setups(file).can_undo,
    )


def choose_cells(file: Upload, opened: OpenedDataset | None) -> None:
    """Without `opened`, the file cannot be used, and the cells may be the cause or the cure."""
    if opened is None and not file.cells:
        with st.expander("Its places are listed in a zones file"):
            _zones(file, None)
        return
    kind = _kind(file, opened)
    if kind == ZONES:
        _zones(file, opened)
    elif kind == OWN:
        _zone_columns(file, opened)
    elif kind == HEXAGONS:
        _resolution(file)
    else:
        _side_km(file, opened)
    if opened:
        for reason, rows in opened.data.removed().items():
            st.warning(f"{rows:,} {opened.data.checkins.row_noun} are left out: {reason}.")


def _kind(file: Upload, opened: OpenedDataset | None) -> str:
    def choose(kind: str) -> None:
        # By the workspace, and not by what is shown: a hasty click can outrun the run that set it.
        earlier = [each for each in Setups(file).latest_first if _kind_of(each[1]) == kind]
        # The cells stay as they are until a zones file comes.
        st.session_state["awaiting-zones"] = file.id if kind == ZONES and not earlier else None
        if earlier:
            then, cells = earlier[0]
            options = with_zones_of(then, file.options) if kind == ZONES else file.options
            file.remember(options, cells)
        elif kind == HEXAGONS:
            side_km = suggest_cell_km(opened.data.checkins) if opened else 1
            _lay(file, {"h3": Hexagons.of_about(side_km).resolution})
        elif kind == OWN and brings_areas:
            _lay(file, {})
        elif kind != ZONES:
            _lay(file, {"by_place": kind == OWN})

    checkins = opened.data.checkins if opened else None
    # One of the files holds zones, in which the rows are placed by position.
    brings_areas = checkins and checkins.zones and not (checkins.joined_zones or file.options.zones)
    is_own = opened and (opened.data.is_by_place or opened.data.has_listed_zones)
    current = _kind_of(file.cells) or (OWN if is_own else SQUARES)
    shown = ZONES if st.session_state.get("awaiting-zones") == file.id else current
    kinds = [SQUARES, HEXAGONS, ZONES]
    if current == OWN or brings_areas or (checkins and checkins.n_places):
        kinds.insert(0, OWN)
    bound = binding.showing_if_different(f"kind-{file.id}", shown, choose)
    st.segmented_control("Places", kinds, required=True, **bound)
    return shown


def _kind_of(cells: Layout) -> str | None:
    """None if the layout leaves that to the data."""
    if "zones" in cells:
        return ZONES
    if "h3" in cells:
        return HEXAGONS
    if "cell_km" in cells or cells.get("by_place") is False:
        return SQUARES
    return OWN if cells else None  # costs, or the columns of the zones that came with the file


def _side_km(file: Upload, opened: OpenedDataset | None) -> None:
    def choose(km: float) -> None:
        _lay(file, {"cell_km": km} if km else {"by_place": False})

    shown = file.cells.get("cell_km", 0.0)
    automatic = (
        f" ({float(f'{opened.data.cells.size_km:.2g}'):g} km)" if opened and not shown else ""
    )
    sizes = sorted({0.0, shown, *CELL_SIZES_KM})
    st.selectbox(
        "Size of a square",
        sizes,
        sizes.index(shown),
        lambda km: f"{km:g} km" if km else f"Chosen from the data{automatic}",
        help="Smaller squares need more data, and take longer.",
        **binding.on_change(f"cell-km-{shown}-{file.id}", choose),
    )


def _resolution(file: Upload) -> None:
    # A list that is hidden and shown again in haste reports its default, so that is the choice.
    shown = file.cells["h3"]
    st.selectbox(
        "H3 resolution",
        range(12),
        shown,
        lambda each: f"{each}: about {Hexagons(each).side_km:,.2f} km across",
        **binding.on_change(f"h3-{shown}-{file.id}", lambda new: _lay(file, {"h3": new})),
    )


def _zones(file: Upload, opened: OpenedDataset | None) -> None:
    def keep(sent: UploadedFile | None) -> None:
        if sent:
            path = str(file.keep_beside(sent.name, sent.getvalue()))
            # The reader is given them too, in case the rows name their places by these ids.
            options = with_zones_of(ReadOptions(zones=path), file.options)
            file.remember(options, {"zones": path})
            st.session_state["awaiting-zones"] = None
            binding.clear_uploaders()  # or it would still show this file after an Undo

    st.file_uploader(
        "Zones: a zipped shapefile, GeoPackage, GeoJSON, GeoParquet, or a table of centres",
        **binding.on_change(binding.uploader_key(f"zones-{file.id}"), keep),
    )
    if "zones" in file.cells:
        st.text(f"From {Path(file.cells['zones']).name}")
        _zone_columns(file, opened)


def _zone_columns(file: Upload, opened: OpenedDataset | None) -> None:
    """A list has the columns that were not taken, and any other can be typed."""
    if opened and "zones" not in file.cells and not opened.data.checkins.zones:
        return  # the places come from the rows themselves
    others = opened.data.cells.attributes.columns.tolist() if opened else []
    for column, what in zip(st.columns(2), ("id", "name"), strict=True):
        setting = f"zone_{what}"
        shown = file.cells.get(setting) or getattr(file.options, setting) or RECOGNISE
        choose = partial(_choose_column, file, setting)
        column.selectbox(
            f"The column of each zone's {what}",
            list(dict.fromkeys([RECOGNISE, shown, *others])),
            accept_new_options=True,
            **binding.showing_if_different(f"{setting}-{file.id}", shown, choose),
        )


def _choose_column(file: Upload, setting: str, column: str) -> None:
    chosen: dict[str, Any] = {setting: None if column == RECOGNISE else column}
    options, cells = file.options, file.cells
    are_the_readers = cells.get("zones") in (None, options.zones)
    file.remember(replace(options, **chosen) if are_the_readers else options, cells | chosen)


def _lay(file: Upload, cells: Layout) -> None:
    file.remember(file.options, cells)
