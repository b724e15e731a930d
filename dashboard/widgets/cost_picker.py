"""The Data page's choice of costs in place of distance, and of regions that trips stay within."""

from pathlib import Path
from typing import Any

import streamlit as st

from dashboard.state import visitors
from dashboard.state.session import OpenedDataset
from dashboard.widgets import controls
from dashboard.widgets.errors import show_input_errors
from mobility_core import Dataset
from mobility_core.checkins import AmbiguousError
from mobility_core.dataset.costs import SETTINGS, read_costs
from mobility_core.space.cells import Cells
from mobility_core.space.zones import Zones
from mobility_core.workspace import Upload

NO_COSTS = dict.fromkeys(["costs", "within", *SETTINGS.values()])  # clears costs and regions


def choose_costs(file: Upload, opened: OpenedDataset) -> None:
    """Choose costs and regions for trips between zones. They are saved only if they work."""
    data = opened.data
    if not data.checkins.is_trips or not isinstance(data.tiling, Zones):
        return
    title = (
        f"Costs: {data.domain.unit if data.costs else 'distance'}. Regions: {data.within or 'none'}"
    )
    # Saving a choice changes the fingerprint, which resets the controls.
    key = data.fingerprint
    with st.expander(controls.plain(title), key=f"costs-{key}"):
        sent = st.file_uploader(
            "Minutes or any cost, in place of distance",
            key=f"costs-file-{key}",
            help="An OMX file, a square matrix, or a table of origin, destination and cost.",
        )
        path = file.keep_beside(sent.name, sent.getvalue()) if sent else data.costs
        with show_input_errors():
            wanted = _costs(Path(path), data) if path else {}
            within = _within(opened, key)
            with controls.row():
                if st.button("Use these", type="primary", disabled=wanted is None):
                    wanted = NO_COSTS | (wanted or {}) | {"within": within}
                    data.variant(**wanted).domain  # noqa: B018 - it raises if they do not work
                    _keep(file, wanted)
                offer_to_drop(file)


def offer_to_drop(file: Upload) -> None:
    if any(map(file.cells.get, NO_COSTS)) and st.button("Use distance, and no regions"):
        _keep(file, {})


def _costs(path: Path, data: Dataset) -> dict[str, Any] | None:
    """The settings for a file of costs, or None while a question about it is unanswered."""
    if not (found := ask_about(path, data)):
        return None
    wanted, unit = found
    if unit == "cost":
        key = f"unit-{data.fingerprint}-{path}"
        typed = st.text_input("Its unit", data.cost, placeholder="minutes", key=key)
        wanted["cost"] = wanted.get("cost") or typed or None
    else:
        st.text(f"The costs are “{unit}” in {path.name}.")
    return wanted | {"costs": str(path)}


def ask_about(path: Path, data: Dataset) -> tuple[dict[str, Any], str] | None:
    """Ask the user each question that reading a file of costs raises.

    Returns the answers as settings of `Dataset` with the costs' name, or None if one is unanswered.
    """
    wanted: dict[str, Any] = {}
    current = data.settings if str(path) == str(data.costs) else {}
    key = f"{data.fingerprint}-{path}"
    while isinstance(found := _unit_or_question(key, path, wanted, data.cells), tuple):
        question, answers = found
        kept = [n for n, each in enumerate(answers.values()) if each.items() <= current.items()]
        st.text(question)
        at = kept[0] if kept else None
        label = st.selectbox("Your answer", answers, at, key=f"cost-{key}-{wanted}")
        if label is None:
            return None
        wanted = wanted | answers[label]
    return wanted, found


def _within(opened: OpenedDataset, key: str) -> str | None:
    """Choose a column that groups the zones into regions."""
    columns, current = opened.data.cells.attributes, opened.data.within
    grouping = [name for name, n in columns.nunique().items() if 1 < n <= len(columns) / 2]
    names = list(dict.fromkeys(["", current or "", *grouping]))
    chosen: str = st.selectbox(
        "Column of regions",
        names,
        names.index(current or ""),
        lambda name: name or "(no regions)",
        key=f"within-{key}",
        help="Choose a column of the zones file. Trips between different regions are left out.",
    )
    return chosen or None


def _keep(file: Upload, wanted: dict[str, Any]) -> None:
    file.remember(file.options, file.cells | NO_COSTS | wanted)
    st.rerun()


@visitors.cached(max_entries=16, show_spinner="Reading the costs…")
def _unit_or_question(
    key: str, path: Path, settings: dict[str, Any], _cells: Cells
) -> str | tuple[str, dict[str, dict[str, Any]]]:
    """The costs' name, or a question with its answers. `key` caches it in place of `_cells`."""
    try:
        return read_costs(path, _cells.ids, settings)[1]
    except AmbiguousError as error:
        return error.question, dict(error.answers)
