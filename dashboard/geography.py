"""Choosing the cells: squares, hexagons, or the visitor's own zones."""

from typing import Any

import streamlit as st

from dashboard.session import Study
from mobility_core.dataset.sizing import CELL_SIZES_KM, suggest_cell_km
from mobility_core.space.hexagons import Hexagons
from mobility_core.workspace import Upload
from mobility_core.workspace.home import digest

SQUARES, HEXAGONS, ZONES = KINDS = ("Squares", "Hexagons", "My zones")


def choose_cells(file: Upload, study: Study | None) -> None:
    """Without a `study`, the file cannot be used, and the cells may be the cause."""
    chosen = file.cells
    if study is None and not chosen:
        return
    current = ZONES if "zones" in chosen else HEXAGONS if "h3" in chosen else SQUARES
    kind = st.segmented_control(
        "Cells", KINDS, default=current, required=True, key=_key("kind", file)
    )
    if kind == ZONES:
        wanted = _zones(file)
    elif kind == HEXAGONS:
        wanted = {"h3": _resolution(file, study)}
    else:
        wanted = {"cell_km": km} if (km := _side_km(file, study)) else {}
    if wanted != chosen:
        file.remember(file.options, wanted)
        st.rerun()
    for reason, rows in study.data.removed().items() if study else ():
        st.warning(f"{rows:,} check-ins are left out: {reason}.")


def _side_km(file: Upload, study: Study | None) -> float:
    sizes = [0.0, *CELL_SIZES_KM]
    automatic = (
        f" ({float(f'{study.data.cells.size_km:.2g}'):g} km)" if study and not file.cells else ""
    )
    return st.selectbox(
        "Cell size",
        sizes,
        sizes.index(file.cells.get("cell_km", 0.0)),
        format_func=lambda km: f"{km:g} km" if km else f"Chosen from the data{automatic}",
        key=_key("cell-km", file),
        help="Smaller cells need more data, and take longer.",
    )


def _resolution(file: Upload, study: Study | None) -> int:
    start = file.cells.get("h3")
    if start is None:
        start = Hexagons.of_about(suggest_cell_km(study.data.checkins) if study else 1).resolution
    return st.selectbox(
        "H3 resolution",
        range(12),
        start,
        format_func=lambda each: f"{each}: about {Hexagons(each).side_km:,.2f} km across",
        key=_key("h3", file),
    )


def _zones(file: Upload) -> dict[str, Any]:
    wanted = file.cells
    sent = st.file_uploader("Zones, as GeoJSON", key=_key("zones", file))
    if sent and (path := str(file.keep_beside(sent.name, sent.getvalue()))) != wanted.get("zones"):
        wanted = {"zones": path}
    if "zones" in wanted:
        typed = st.text_input(
            "The property that holds each zone's id",
            wanted.get("zone_id") or "",
            placeholder="Recognise",
            key=_key("zone-id", file),
        )
        wanted = {"zones": wanted["zones"], "zone_id": typed.strip() or None}
    return wanted


def _key(control: str, file: Upload) -> str:
    """A control starts afresh when another tab changes the cells, or it would undo the change."""
    return f"{control}-{file.id}-{digest(file.cells)}"
