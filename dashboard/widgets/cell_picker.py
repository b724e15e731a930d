"""Choosing the cells: the file's own places, squares, hexagons, or the visitor's zones.

The workspace holds the choice. A control is set from it when they differ, and writes to it only
when the user changes that control, so neither a slow run nor another tab can undo a choice.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dashboard.state.session import OpenedDataset
from dashboard.widgets.errors import explained
from mobility_core.dataset.sizing import CELL_SIZES_KM, suggest_cell_km
from mobility_core.space.hexagons import Hexagons
from mobility_core.workspace import Upload

OWN, SQUARES, HEXAGONS, ZONES = "The file's places", "Squares", "Hexagons", "My zones"
RECOGNISE = "(recognise)"
ZONE_SETTINGS = ("zones", "zone_id", "zone_name")

Layout = dict[str, Any]  # arguments of `Dataset`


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
            st.warning(f"{rows:,} {opened.words.visits} are left out: {reason}.")


def _kind(file: Upload, opened: OpenedDataset | None) -> str:
    awaiting = f"awaiting-zones-{file.id}"  # the cells stay as they are until a zones file comes

    current = _kind_of(file.cells, opened)

    def layout(kind: str) -> Layout:
        st.session_state[awaiting] = kind == ZONES
        # By the workspace, and not by `current`: a hasty click can outrun the run that set it.
        if kind == ZONES or {SQUARES: "cell_km", HEXAGONS: "h3"}.get(kind) in file.cells:
            return file.cells
        if kind in (OWN, SQUARES):
            return {"by_place": kind == OWN}
        side_km = suggest_cell_km(opened.data.checkins) if opened else 1
        return {"h3": Hexagons.of_about(side_km).resolution}

    shown = ZONES if st.session_state.get(awaiting) else current
    has_places = current == OWN or (opened is not None and opened.data.checkins.n_places > 0)
    kinds = [OWN] * has_places + [SQUARES, HEXAGONS, ZONES]
    st.segmented_control("Places", kinds, required=True, **_bound("kind", file, layout, shown))
    return shown


def _kind_of(cells: Layout, opened: OpenedDataset | None) -> str:
    if "zones" in cells:
        return ZONES
    if opened.data.is_by_place if opened else cells.get("by_place"):
        return OWN
    return HEXAGONS if "h3" in cells else SQUARES


def _side_km(file: Upload, opened: OpenedDataset | None) -> None:
    shown = file.cells.get("cell_km", 0.0)
    automatic = (
        f" ({float(f'{opened.data.cells.size_km:.2g}'):g} km)" if opened and not shown else ""
    )
    st.selectbox(
        "Size of a square",
        [0.0, *CELL_SIZES_KM],
        format_func=lambda km: f"{km:g} km" if km else f"Chosen from the data{automatic}",
        help="Smaller squares need more data, and take longer.",
        **_bound("cell-km", file, lambda km: {"cell_km": km} if km else {"by_place": False}, shown),
    )


def _resolution(file: Upload) -> None:
    st.selectbox(
        "H3 resolution",
        range(12),
        format_func=lambda each: f"{each}: about {Hexagons(each).side_km:,.2f} km across",
        **_bound("h3", file, lambda resolution: {"h3": resolution}, file.cells["h3"]),
    )


def _zones(file: Upload, opened: OpenedDataset | None) -> None:
    def keep(sent: UploadedFile | None) -> Layout:
        if sent is None:
            return file.cells
        path = str(file.keep_beside(sent.name, sent.getvalue()))
        return {"zones": path, "zone_id": None, "zone_name": None, "crs": file.options.crs}

    st.file_uploader(
        "Zones: a zipped shapefile, GeoPackage, GeoJSON, GeoParquet, or a table of centres",
        **_bound("zones", file, keep),
    )
    if "zones" in file.cells:
        _zone_columns(file, opened)


def _zone_columns(file: Upload, opened: OpenedDataset | None) -> None:
    """A list has the columns that were not taken, and any other can be typed."""
    if opened and "zones" not in file.cells and not opened.data.checkins.zones:
        return  # the places come from the rows themselves
    others = opened.data.cells.attributes.columns.tolist() if opened else []
    for column, what in zip(st.columns(2), ("id", "name"), strict=True):
        setting = f"zone_{what}"
        shown = file.cells.get(setting) or getattr(file.options, setting) or RECOGNISE
        column.selectbox(
            f"The column of each zone's {what}",
            list(dict.fromkeys([RECOGNISE, shown, *others])),
            accept_new_options=True,
            **_bound(setting, file, partial(_with_column, file, setting), shown),
        )


def _with_column(file: Upload, setting: str, column: str) -> Layout:
    return file.cells | {setting: None if column == RECOGNISE else column}


def _bound(
    control: str, file: Upload, layout: Callable[[Any], Layout], shown: object = None
) -> dict[str, Any]:
    """Arguments for a control that shows `shown`, and remembers the `layout` of a new value."""
    key = f"{control}-{file.id}"
    # A value that is set is sent to the browser, where it would undo a click made meanwhile.
    if shown is not None and st.session_state.get(key) != shown:
        st.session_state[key] = shown

    def remember() -> None:
        with explained():  # callbacks run before the page does
            cells = layout(st.session_state[key])
            # The reader looks the rows' ids up in the zones, and needs them whatever the cells.
            for_reader = {name: cells[name] for name in ZONE_SETTINGS if name in cells}
            file.remember(replace(file.options, **for_reader), cells)

    return {"key": key, "on_change": remember}
