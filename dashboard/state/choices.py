"""All that the user has chosen, as one value that an address or a file can hold."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Self
from urllib.parse import quote, unquote, urlencode


@dataclass(frozen=True)
class Choices:
    """Places and people are given by id. An empty or invalid value means the page's default."""

    data: str = ""
    setup: str = ""  # the id of the reading options and places in use; see `Setups`
    cells: str = ""  # the `OpenedDataset.key` of the places that the ids below belong to
    cell: str = ""  # the chosen place, which carries from page to page
    marked: str = ""  # the place picked out from a list
    sure: bool = False  # whether to show confidence intervals

    # Where next, and Export
    model: str = ""
    interval: str = ""  # the time until the next check-in, or a horizon such as "7d"
    view: str = ""
    flows: str = ""  # what to export: counted flows, a model's flows or time shares

    # Live
    venues: bool = False  # whether to predict the file's own places, whatever the other pages use
    new_places: bool = False  # whether to rank only those that the person has not been to
    when: str = ""  # the time of the next check-in, as it was typed
    history: str = ""
    person: str = ""
    day: str = ""
    step: str = ""
    journey: tuple[str, ...] = ()  # each stop's local time in seconds, a space, and its place
    live_a: str = ""
    live_b: str = ""
    top: str = ""
    likely: str = ""

    # What if
    scenario: str = ""  # the id of one in the workspace
    kind: str = ""  # the kind of change whose form is shown
    change: str = ""  # what the list ranks

    # Simulate
    people: str = ""
    days: str = ""
    simulation: str = ""

    # Desirability, Distance and Affinity
    measure: str = ""
    by: str = ""
    near: str = ""
    far: str = ""
    intervals: tuple[str, ...] = ()
    gap: str = ""
    types: str = ""
    ties: str = ""
    beside: str = ""
    regions: str = ""  # how many to find
    tested_only: bool = False

    # Times
    slice_a: str = ""
    slice_b: str = ""
    share: str = ""
    times: str = ""

    # Models
    model_a: str = ""
    model_b: str = ""
    holdout: str = ""
    start: str = ""
    compare: str = ""
    scored: tuple[str, ...] = ()
    score: str = ""
    average: str = ""
    elapsed: str = ""
    balanced: bool = False  # whether flows are scored with each zone's arrivals known

    def with_query(self, query: Mapping[str, str]) -> Self:
        """Update the choices from a URL's query parameters. Unknown parameters are ignored."""
        changes: dict[str, object] = {}
        for field in fields(self):
            if (text := query.get(field.name.replace("_", "-"))) is None:
                continue
            if isinstance(field.default, tuple):
                changes[field.name] = tuple(unquote(each) for each in text.split(",") if each)
            else:
                changes[field.name] = text == "yes" if field.default is False else text
        return replace(self, **changes)  # type: ignore[arg-type]

    @property
    def query(self) -> dict[str, str]:
        """The parameters that `with_query` reads, for every choice that was made."""
        return {name.replace("_", "-"): _text(value) for name, value in vars(self).items() if value}

    @property
    def address(self) -> str:
        return f"?{urlencode(self.query)}"

    def for_places(self, cells: str) -> Self:
        """Forget the ids of places if the places have changed, as they may now mean others."""
        if self.cells in ("", cells):
            return replace(self, cells=cells)
        return replace(self, cells=cells, cell="", marked="", beside="", journey=())


def _text(value: str | bool | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return ",".join(quote(each, safe=" ") for each in value)  # a zone's id may hold a comma
    return "yes" if value is True else str(value)
