"""The side panel: the finding in a sentence, then the ranked list, as escaped HTML."""

import html
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import streamlit as st
from numpy.typing import ArrayLike

from dashboard.state.choices import Choices
from dashboard.state.session import OpenedDataset
from dashboard.widgets import browser
from mobility_core.dataset.crowds import CODE
from mobility_core.figures import Map, labels
from mobility_core.figures.colours import CATEGORIES, css
from mobility_core.space.places import fold


class Row(NamedTuple):
    name: str
    detail: str = ""
    choose: Choices | None = None  # the choices that a click on the row makes
    is_marked: bool = False
    colour: str = CATEGORIES[0]  # of its bar


def finding(sentence: str, *values: object) -> None:
    """The page's main sentence. Only `values` are escaped; each fills a {} in bold."""
    st.html(f'<p class="finding">{_filled(sentence, values)}</p>')


def aside(sentence: str, *values: object) -> None:
    """Like `finding`, in smaller type."""
    st.html(f'<p class="aside">{_filled(sentence, values)}</p>')


def places(
    opened: OpenedDataset,
    drawn: Map,
    columns: Mapping[str, Iterable[str]],
    bars: ArrayLike,
    choose: Callable[[str], Choices] = lambda id: Choices(marked=id),
    heading: str = "Place",
    details: Sequence[str] = (),
) -> None:
    """The map's ranked places, with the numbers and colours that they have there.

    A click makes the choices that `choose` gives for a place's id.
    """
    details = details or [detail_of(opened, cell) for cell in drawn.ranked]
    colours = drawn.scale.colours(drawn.numbers[list(drawn.ranked)], browser.is_dark())[:, :3]
    names = drawn.rank_names or opened.cells["place"][list(drawn.ranked)]
    rows = [
        Row(
            opened.name(cell) if name == opened.cells["place"][cell] else name,
            detail,
            choose(opened.id_of(cell)),
            cell == drawn.marked,
            css(colour),
        )
        for cell, name, detail, colour in zip(
            drawn.ranked, names, details, colours.tolist(), strict=True
        )
    ]
    ranking(heading, rows, columns, bars)
    if drawn.rank_names:  # let the search box find these areas, whose names belong to no cell
        names = map(fold, drawn.rank_names)
        st.session_state[f"areas-{opened.key}"] = dict(zip(names, drawn.ranked, strict=True))


def flows(
    opened: OpenedDataset,
    pairs: Iterable[tuple[int, int]],
    marked: tuple[int | None, int | None],
    columns: Mapping[str, Iterable[str]],
    bars: ArrayLike,
) -> None:
    """Pairs of places. A click chooses the first of a pair, and marks the second."""
    rows = [
        Row(
            opened.name(origin),
            f"\n→ {opened.name(end)}",
            Choices(cell=opened.id_of(origin), marked=opened.id_of(end)),
            (origin, end) == marked,
        )
        for origin, end in pairs
    ]
    ranking("From, to", rows, columns, bars)


def ranking(
    heading: str, rows: Sequence[Row], columns: Mapping[str, Iterable[str]], bars: ArrayLike
) -> None:
    """Numbered rows, each with a figure from every column and a bar as long as its `bars`."""
    if not rows:
        return
    figures = [[title, *values] for title, values in columns.items()]
    widths = " ".join(
        f"{max(len(each[0]) * 0.75, *map(len, each[1:])) + 0.4:.1f}ch" for each in figures
    )
    head, *cells = (
        "".join(f'<span class="figure">{html.escape(figure)}</span>' for figure in line)
        for line in zip(*figures, strict=True)
    )
    lengths = np.abs(np.asarray(bars, float))
    lengths = lengths / (lengths.max() or 1)
    lines = [
        _line(rank, *each) for rank, each in enumerate(zip(rows, lengths, cells, strict=True), 1)
    ]
    st.html(
        f'<div class="ranking" style="--figures: {widths}"><header><span></span>'
        f"<span>{html.escape(heading)}</span>{head}</header>{''.join(lines)}</div>"
    )


def detail_of(opened: OpenedDataset, cell: int) -> str:
    """A note for a place's name: its category or, if the name is a code, the nearest town."""
    name = opened.name(cell)
    category = opened.cells["category"][cell] if "category" in opened.cells else None
    if isinstance(category, str):
        return "" if category in name else category
    if not (opened.is_numbered(cell) or re.fullmatch(CODE, name)):
        return ""
    return f"near {town}" if (town := labels.nearest_town(opened.data.cells, cell)) else ""


def _line(rank: int, row: Row, length: float, figures: str) -> str:
    tag = "button" if row.choose else "div"
    name, detail = html.escape(row.name), html.escape(row.detail)
    action = f'data-choose="{html.escape(row.choose.address[1:])}"' if row.choose else ""
    text = f"{name} <small>{detail}</small>".replace("<small>\n", "<br><small>")
    return (
        f'<{tag} {action} aria-pressed="{str(row.is_marked).lower()}">'
        f'<span class="rank">{rank}</span><span><span class="name">{text}</span>'
        f'<span class="bar" style="width: {length:.1%}; background: {row.colour}"></span></span>'
        f"{figures}</{tag}>"
    )


def _filled(sentence: str, values: Iterable[object]) -> str:
    return sentence.format(*(f"<strong>{html.escape(str(each))}</strong>" for each in values))
