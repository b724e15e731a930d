"""The Data page's choice of costs in place of distance, and of regions that trips stay within."""

from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.state import visitors
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls
from dashboard.widgets.errors import show_error
from mobility_core import InputError
from mobility_core.space.costs import CostRings, cost_names
from mobility_core.space.zones import Zones
from mobility_core.workspace import Upload

NEITHER = dict.fromkeys(["costs", "cost", "within"])  # arguments of `Dataset`


def choose_costs(file: Upload, opened: OpenedDataset) -> None:
    """For trips between zones. A choice is kept only once it is known to work."""
    data = opened.data
    if not data.checkins.is_trips or not isinstance(data.tiling, Zones):
        return
    title = (
        f"Costs: {data.domain.unit if data.costs else 'distance'}. Regions: {data.within or 'none'}"
    )
    # A new key empties the controls once their choice is kept.
    key = data.fingerprint
    with st.expander(controls.plain(title), key=f"costs-{key}"):
        sent = st.file_uploader(
            "Minutes or any cost, in place of distance",
            key=f"costs-file-{key}",
            help="OMX, or CSV or Parquet that is square or has origin, destination and cost.",
        )
        path = file.keep_beside(sent.name, sent.getvalue()) if sent else data.costs
        try:
            wanted = _costs(Path(path), data.cost, key) if path else {}
            wanted["within"] = _within(opened, key)
            with controls.row():
                if st.button("Use these", type="primary"):
                    regions = data.cells.regions(wanted["within"])
                    if path:
                        CostRings.read(Path(path), data.cells, regions, wanted["cost"])
                    _keep(file, wanted)
                offer_to_drop(file)
        except InputError as error:
            show_error(error)


def offer_to_drop(file: Upload) -> None:
    if any(map(file.cells.get, NEITHER)) and st.button("Use distance, and no regions"):
        _keep(file, {})


def _costs(path: Path, current: str | None, key: str) -> dict[str, Any]:
    name: str | None
    if names := _names(path):
        at = names.index(current) if current in names else 0
        label = f"The cost in {controls.plain(path.name)}"
        name = st.selectbox(label, names, at, key=f"cost-{key}-{path}")
    else:
        name = st.text_input("Its unit", current, placeholder="minutes", key=f"unit-{key}")
    return {"costs": str(path), "cost": name or None}


def _within(opened: OpenedDataset, key: str) -> str | None:
    """Any column that puts the zones into groups."""
    columns, current = opened.data.cells.attributes, opened.data.within
    grouping = [name for name, n in columns.nunique().items() if 1 < n <= len(columns) / 2]
    names = list(dict.fromkeys(["", current or "", *grouping]))
    chosen: str = st.selectbox(
        "Keep trips within each",
        names,
        names.index(current or ""),
        lambda name: name or "(no regions)",
        key=f"within-{key}",
        help="A column of the zones. Trips between zones with different values are left out.",
    )
    return chosen or None


def _keep(file: Upload, wanted: dict[str, Any]) -> None:
    file.remember(file.options, file.cells | NEITHER | wanted)
    st.rerun()


@visitors.cached(max_entries=4, show_spinner="Reading the costs…")
def _names(path: Path) -> list[str]:
    return cost_names(path)
