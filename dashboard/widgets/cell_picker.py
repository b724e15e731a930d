"""Choosing the places: the file's own, squares, hexagons, or the user's zones.

The choice is stored in the workspace. A control is set from there when the two differ, and writes
there only when the user changes it, so neither a slow run nor another tab can undo a choice.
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

OWN, SQUARES, HEXAGONS, ZONES = "From the file", "Squares", "Hexagons", "My zones"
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
    """`opened` is None if the file is unusable, which another choice of places may fix."""
    if opened is None and not file.cells:
        with st.expander("Its places are listed in a zones file"):
            _upload_zones(file, None)
        return
    kind = _choose_kind(file, opened)
    if kind == ZONES:
        _upload_zones(file, opened)
    elif kind == OWN:
        _zone_columns(file, opened)
    elif kind == HEXAGONS:
        _choose_resolution(file)
    else:
        _choose_square_size(file, opened)
    if opened:
        for reason, rows in opened.data.removed().items():
            st.warning(f"{rows:,} {opened.data.checkins.row_noun} are left out: {reason}.")


def _choose_kind(file: Upload, opened: OpenedDataset | None) -> str:
    def choose(kind: str) -> None:
        # Read the stored setups, not the widgets: a quick click can arrive before they are updated.
        earlier = [each for each in Setups(file).latest_first if _kind_of(each[1]) == kind]
        # The cells stay as they are until a zones file comes.
        st.session_state["awaiting-zones"] = file.id if kind == ZONES and not earlier else None
        if earlier:
            options, cells = earlier[0]
            options = with_zones_of(options, file.options) if kind == ZONES else file.options
            file.remember(options, cells)
        elif kind == HEXAGONS:
            side_km = suggest_cell_km(opened.data.checkins) if opened else 1
            _set_cells(file, {"h3": Hexagons.of_about(side_km).resolution})
        elif kind == OWN and own_zones:
            _set_cells(file, {})
        elif kind != ZONES:
            _set_cells(file, {"by_place": kind == OWN})

    checkins = opened.data.checkins if opened else None
    # Whether one of the uploaded files holds zones, to which rows are assigned by their position.
    own_zones = checkins and checkins.zones and not (checkins.joined_zones or file.options.zones)
    is_own = opened and (opened.data.is_by_place or opened.data.has_listed_zones)
    current = _kind_of(file.cells) or (OWN if is_own else SQUARES)
    shown = ZONES if st.session_state.get("awaiting-zones") == file.id else current
    kinds = [SQUARES, HEXAGONS, ZONES]
    if current == OWN or own_zones or (checkins and checkins.n_places):
        kinds.insert(0, OWN)
    bound = binding.showing_if_different(f"kind-{file.id}", shown, choose)
    st.segmented_control("Places", kinds, required=True, **bound)
    return shown


def _kind_of(cells: Layout) -> str | None:
    """The kind of places that a layout asks for, or None if it leaves that to the data."""
    if "zones" in cells:
        return ZONES
    if "h3" in cells:
        return HEXAGONS
    if "cell_km" in cells or cells.get("by_place") is False:
        return SQUARES
    return OWN if cells else None  # it sets only costs, or columns of the file's own zones


def _choose_square_size(file: Upload, opened: OpenedDataset | None) -> None:
    def choose(km: float) -> None:
        _set_cells(file, {"cell_km": km} if km else {"by_place": False})

    shown = file.cells.get("cell_km", 0.0)
    automatic = "Chosen from the data"
    if opened and not shown:
        automatic += f" ({float(f'{opened.data.cells.size_km:.2g}'):g} km)"
    sizes = sorted({0.0, shown, *CELL_SIZES_KM})
    st.selectbox(
        "Size of a square",
        sizes,
        sizes.index(shown),
        lambda km: f"{km:g} km" if km else automatic,
        help="Smaller squares need more data, and take longer.",
        **binding.on_change(f"cell-km-{shown}-{file.id}", choose),
    )


def _choose_resolution(file: Upload) -> None:
    # A selectbox that is quickly hidden and shown reports its default, so that is the stored value.
    shown = file.cells["h3"]
    st.selectbox(
        "H3 resolution",
        range(12),
        shown,
        lambda each: f"{each}: about {Hexagons(each).side_km:,.2f} km across",
        **binding.on_change(f"h3-{shown}-{file.id}", lambda new: _set_cells(file, {"h3": new})),
    )


def _upload_zones(file: Upload, opened: OpenedDataset | None) -> None:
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
    """Choose the zones' id and name columns. A column that is not listed can be typed."""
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
    is_read_with_rows = cells.get("zones") in (None, options.zones)
    file.remember(replace(options, **chosen) if is_read_with_rows else options, cells | chosen)


def _set_cells(file: Upload, cells: Layout) -> None:
    file.remember(file.options, cells)
