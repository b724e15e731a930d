"""A forecast in sentences and on a map, the same for the page and the report."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from mobility_core.analysis import Forecast, Scenario
from mobility_core.analysis.scenarios.changes import (
    CategoryClosure,
    CostChange,
    NewZone,
    ZoneChange,
)
from mobility_core.figures.answers import TOP
from mobility_core.figures.colours import Scale, count
from mobility_core.figures.maps import Map, Pin
from mobility_core.space.cells import Cells

VIEWS = {"built": "New trips", "gain": "Gain most", "lose": "Lose most", "length": "Lengths"}


def described(scenario: Scenario, cells: Cells, name: Callable[[int], str]) -> Iterator[str]:
    """Each change, with the `name` of a cell in place of its id."""

    def named(id: str) -> str:
        return name(cells.ids.get_loc(id)) if id in cells.ids else id

    for change in scenario.changes:
        if isinstance(change, CostChange):
            first, second = ([*map(named, area)] for area in (change.first, change.second))
            change = replace(change, first=first, second=second)
        elif isinstance(change, ZoneChange) and not isinstance(change, CategoryClosure):
            change = replace(change, zone=named(change.zone))
        yield str(change)


def findings(found: Forecast) -> Iterator[tuple[str, ...]]:
    """Sentences, the chief one first. Each is followed by the figures for its {}."""
    summary, unit = found.summary, found.network.domain.unit

    def changing(subject: str, row: str, spell: Callable[[float], str]) -> tuple[str, ...]:
        before, after, _, low, high = map(spell, summary.loc[row])
        if before == low == high:
            return f"{subject} stays at {{}}.", before
        subject += " goes"
        if low == high:
            return f"{subject} from {{}} to {{}}.", before, after
        return (
            f"{subject} from {{}} to {{}} ({{}} to {{}} across the curves).",
            before,
            after,
            low,
            high,
        )

    if found.moved >= 0.5:
        yield "At least {} trips end somewhere else.", _whole(found.moved)
    if (unmade := found.zones["unmade"].sum()) >= 0.5:
        yield "Of those, {} stay where they set out from, which is no arrival.", _whole(unmade)
    if abs(summary["change"]["trips"]) >= 0.5:
        yield changing("The number of trips", "trips", _whole)
    else:
        yield "There are {} trips, as today.", _whole(summary["after"]["trips"])
    for zone in found.network.places[found.network.is_built].index:
        row = found.zones.loc[zone]
        sent = found.after.departures[found.network.position(row["cell"])]
        yield (
            "{} then draws {} trips, and sends {}.",
            row["place"],
            _whole(row["after"]),
            _whole(sent),
        )
    for way in ("cheaper", "dearer"):
        if (row := f"trips_where_{way}") in summary.index:
            yield changing(f"The number of trips on pairs that become {way}", row, _whole)
    yield changing("The mean move", f"mean_{unit}", lambda mean: f"{_length(mean)} {unit}")
    if unit != "km":
        yield changing("In a straight line, it", "mean_km", lambda mean: f"{_length(mean)} km")
    yield changing("The share that ends where it began", "share_staying", "{:.1%}".format)


def views(found: Forecast) -> dict[str, str]:
    """Those of `VIEWS` that have something to show."""
    ranks = {view: len(change_map(found, view)[1]) for view in VIEWS}
    return {view: VIEWS[view] for view in VIEWS if ranks[view]} or {"length": VIEWS["length"]}


def heading(found: Forecast, view: str) -> str:
    """What the figures of one of the `VIEWS` count."""
    length = f"Mean move from, in {found.network.domain.unit}"
    return {"built": "Trips to and from what is built", "length": length}.get(view, "Arrivals at")


def change_map(found: Forecast, view: str) -> tuple[Map, pd.DataFrame]:
    """One of the `VIEWS`, and the rows that it ranks with their `Change` and `Today` in words."""
    zones, cells, network = found.supported, found.before.cells, found.network
    zones = zones[zones.index >= 0]
    today, change, spell, least = zones["before"], zones["change"], _whole, 0.5
    title = "Arrivals, against today's"
    if view == "length":
        column, spell, least = f"mean_{network.domain.unit}", _length, 0.005
        today, change = zones[column] - zones[f"{column}_change"], zones[f"{column}_change"]
        title = "The mean move from each place, against today's"
    elif view == "built":
        today, after = (
            pd.Series(
                each.trips @ network.is_built + network.is_built @ each.trips, each.places.index
            )[zones.index]
            for each in (found.before, found.after)
        )
        change, title = (
            (after - today).mask(zones["cell"].isin(network.ids[network.is_built])),
            "More trips to and from what is built",
        )
    order = {"lose": -change, "length": change.abs()}.get(view, change)
    top = order[order >= least].nlargest(TOP).index

    values = change.clip(0) if view == "built" else 1 + change / today.where(today > 0.005)
    # The places that the scenario names would take up the whole scale.
    others = values[~zones["cell"].isin([each.zone for each in found.scenario.of_kind(ZoneChange)])]
    drawn = Map(
        cells,
        values.reindex(range(len(cells))),
        Scale.spanning(title, others, count)
        if view == "built"
        else Scale.around_one(title, others),
        found.scenario.name,
        ranked=top.tolist(),
        pins=[Pin(each.zone, each.lat, each.lon) for each in found.scenario.of_kind(NewZone)],
    )
    rows = zones.assign(change=change).loc[top]
    signed = [("+" if each > 0 else "") + spell(each) for each in rows["change"]]
    return drawn, rows.assign(Change=signed, Today=today[top].map(spell))


def _length(value: float) -> str:
    return f"{value:,.2f}" if abs(value) < 100 else _whole(value)


def _whole(value: float) -> str:
    return f"{value:,.0f}"
