"""Controls that several pages share. Each shows a field of the choices, and changes it."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dashboard.state import session
from dashboard.state.session import OpenedDataset
from dashboard.widgets import binding, rename
from dashboard.widgets.errors import message_of
from mobility_core import MODELS, InputError
from mobility_core.analysis.search import search
from mobility_core.space.places import fold

Options = Mapping[str, str] | Iterable[str]  # each value with its label, or values alone
ANY = "any"


def plain(text: str) -> str:
    """Escape text so that Markdown shows it literally."""
    # Streamlit finds links and :icons: after unescaping, so a word joiner is put inside them.
    text = re.sub(r"(?<=[:@])(?=\S)|(?<=www)(?=\.)", "\u2060", text)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def caption(*sentences: str) -> None:
    """Show sentences that may quote the user's own text."""
    st.caption(plain(" ".join(sentences)))


def bound(field: str, shown: object, **also: object) -> dict[str, Any]:
    """Bind a widget to a field of the choices. A change also sets the fields in `also`."""

    def keep(value: object) -> None:
        session.choose(**{field: tuple(value) if isinstance(value, list) else value}, **also)

    return binding.showing(field, shown, keep)


def select(
    label: str,
    field: str,
    options: Options,
    default: str | None = None,
    widget: Callable[..., object] = st.selectbox,
    resets: Iterable[str] = (),
    **settings: Any,
) -> str:
    """Choose one option for `field`, by default the first. A change clears those in `resets`."""
    labels = dict(options) if isinstance(options, Mapping) else {each: each for each in options}
    candidates = [getattr(session.choices(), field), default, *labels]
    chosen = str(next(each for each in candidates if each in labels))
    keeping = bound(field, chosen, **dict.fromkeys(resets, ""))
    widget(label, list(labels), format_func=labels.get, **keeping, **settings)
    return chosen


def switch(label: str, field: str, options: Options, default: str | None = None) -> str:
    """A row of buttons, across the panel."""
    buttons = partial(
        st.segmented_control, required=True, width="stretch", label_visibility="collapsed"
    )
    return select(label, field, options, default, buttons, resets=["marked"])


def toggle(label: str, field: str, help: str) -> bool:
    return st.toggle(label, help=help, **bound(field, getattr(session.choices(), field)))


def row() -> DeltaGenerator:
    return st.container(horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall")


def settings() -> DeltaGenerator:
    """The Settings popover, for the controls that are needed less often."""
    return st.popover("Settings", icon=":material/tune:", key="settings")


def search_box(
    opened: OpenedDataset,
    on_found: Callable[[int], None],
    label: str = "Find a place",
    key: str = "search",
) -> DeltaGenerator:
    """Find a place by name. Returns the box's row, so that buttons can be put beside it."""

    def find(typed: str) -> None:
        if text := typed.strip():
            try:
                cell, outcome = _find(opened, text)
                on_found(cell)
                st.session_state[key] = ""
            except InputError as error:
                outcome = message_of(error)
            st.session_state[f"{key}-outcome"] = outcome

    box_row = row()
    box_row.text_input(
        label,
        placeholder=label,
        icon=":material/search:",
        label_visibility="collapsed",
        **binding.on_change(key, find),
    )
    with st.empty():  # drawn even with no outcome, so that later elements keep their positions
        if outcome := st.session_state.pop(f"{key}-outcome", None):
            caption(outcome)
    return box_row


def _find(opened: OpenedDataset, text: str) -> tuple[int, str]:
    """Find a place, or else an area from the last ranked list. Returns it with a message."""
    try:
        return search(opened.data.cells, text)
    except InputError:
        if (cell := st.session_state.get(f"areas-{opened.key}", {}).get(fold(text))) is None:
            raise
        return cell, f"{opened.name(cell)} lies in {text}."


def search_and_settings(
    opened: OpenedDataset, on_found: Callable[[int], None] | None = None
) -> DeltaGenerator:
    """A search box, which by default sets the chosen place. Returns the Settings beside it."""
    on_found = on_found or partial(session.choose_cell, opened)
    with search_box(opened, on_found), (menu := settings()):
        rename.offer(opened)
    return menu


def interval(opened: OpenedDataset, *, disabled: bool = False) -> int | None:
    """The time until the next check-in, as one of the data's intervals; None for any."""
    labels = opened.data.domain.intervals.labels
    help = "This model does not use it." if disabled else None
    chosen = select(opened.words.gap, "interval", [ANY, *labels], disabled=disabled, help=help)
    return None if disabled or chosen == ANY else labels.index(chosen)


def model(opened: OpenedDataset, label: str, field: str, names: list[str], default: str) -> str:
    """Choose a model. Those that the data cannot support are listed too, and say why."""
    usable = [name for name in names if opened.data.has(MODELS[name].needs)]
    labels = {
        name: f"{name}: {MODELS[name].summary if name in usable else 'unavailable for this data'}"
        for name in names
    }
    return select(label, field, labels, default if default in usable or not usable else usable[0])
