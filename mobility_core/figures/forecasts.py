"""Describes a forecast in sentences and maps, for both the dashboard and the report."""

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
from mobility_core.figures.display import Map
from mobility_core.figures.maps import Pin
from mobility_core.space.cells import Cells

VIEWS = {"built": "New trips", "gain": "Gain most", "lose": "Lose most", "length": "Lengths"}


def described(scenario: Scenario, cells: Cells, name: Callable[[int], str]) -> Iterator[str]:
    """Describe each of the scenario's changes, with `name(cell)` in place of each zone's id."""

    def named(id: str) -> str:
        return name(cells.ids.get_loc(id)) if id in cells.ids else id

    for change in scenario.changes:
        if isinstance(change, CostChange):
            first, second = ([*map(named, area)] for area in (change.first, change.second))
            change = replace(change, first=first, second=second)
        elif isinstance(change, ZoneChange) and not isinstance(change, CategoryClosure):
            change = replace(change, zone=named(change.zone))
        yield str(change)


def findings(forecast: Forecast) -> Iterator[tuple[str, ...]]:
    """The findings, most important first. Each is a format string followed by its values."""
    summary, unit = forecast.summary, forecast.network.domain.unit

    def changing(subject: str, row: str, spell: Callable[[float], str]) -> tuple[str, ...]:
        before, after, _, low, high = map(spell, summary.loc[row])
        if before == low == high:
            return f"{subject} stays at {{}}.", before
        sentence = f"{subject} goes from {{}} to {{}}"
        if low == high:
            return f"{sentence}.", before, after
        return f"{sentence} ({{}} to {{}} across the curves).", before, after, low, high

    if forecast.moved >= 0.5:
        yield "At least {} trips change destination.", count(forecast.moved)
    if (unmade := forecast.zones["unmade"].sum()) >= 0.5:
        yield "Of those, {} stay where they set out from, which is no arrival.", count(unmade)
    if abs(summary["change"]["trips"]) >= 0.5:
        yield changing("The number of trips", "trips", count)
    else:
        yield "There are {} trips, as today.", count(summary["after"]["trips"])
    for zone in forecast.network.places[forecast.network.is_built].index:
        row = forecast.zones.loc[zone]
        sent = forecast.after.departures[forecast.network.position(row["cell"])]
        yield (
            "{} then draws {} trips, and sends {}.",
            row["place"],
            count(row["after"]),
            count(sent),
        )
    for way in ("cheaper", "dearer"):
        if (row := f"trips_where_{way}") in summary.index:
            yield changing(f"The number of trips on pairs that become {way}", row, count)
    yield changing("The mean move", f"mean_{unit}", lambda mean: f"{_length(mean)} {unit}")
    if unit != "km":
        yield changing("In a straight line, it", "mean_km", lambda mean: f"{_length(mean)} km")
    yield changing("The share that ends where it began", "share_staying", "{:.1%}".format)


def views(forecast: Forecast) -> dict[str, str]:
    """The `VIEWS` that have something to show for this forecast."""
    shown = {view: title for view, title in VIEWS.items() if len(change_map(forecast, view)[1])}
    return shown or {"length": VIEWS["length"]}


def heading(forecast: Forecast, view: str) -> str:
    """The heading of the list of places that goes with one of the `VIEWS`."""
    length = f"Mean move from, in {forecast.network.domain.unit}"
    return {"built": "Trips to and from the development", "length": length}.get(view, "Arrivals at")


def change_map(forecast: Forecast, view: str) -> tuple[Map, pd.DataFrame]:
    """The map for one of the `VIEWS`, and its ranked zones, with `Change` and `Today` as text."""
    zones, cells, network = forecast.supported, forecast.before.cells, forecast.network
    zones = zones[zones.index >= 0]
    today, change, spell, least = zones["before"], zones["change"], count, 0.5
    title = "Arrivals, against today's"
    if view == "length":
        column, spell, least = f"mean_{network.domain.unit}", _length, 0.005
        today, change = zones[column] - zones[f"{column}_change"], zones[f"{column}_change"]
        title = "The mean move from each place, against today's"
    elif view == "built":
        built = network.is_built
        today, after = (
            pd.Series(flows.trips @ built + built @ flows.trips, flows.places.index)[zones.index]
            for flows in (forecast.before, forecast.after)
        )
        change = (after - today).mask(zones["cell"].isin(network.ids[built]))
        title = "More trips to and from the development"
    order = {"lose": -change, "length": change.abs()}.get(view, change)
    top = order[order >= least].nlargest(TOP).index

    values = change.clip(0) if view == "built" else 1 + change / today.where(today > 0.005)
    # The scale ignores the zones that the scenario changes directly, which would dwarf the rest.
    others = values[
        ~zones["cell"].isin([each.zone for each in forecast.scenario.of_kind(ZoneChange)])
    ]
    scale = (
        Scale.spanning(title, others, count) if view == "built" else Scale.around_one(title, others)
    )
    drawn = Map(
        cells,
        values.reindex(range(len(cells))),
        scale,
        forecast.scenario.name,
        ranked=top.tolist(),
        pins=[Pin(each.zone, each.lat, each.lon) for each in forecast.scenario.of_kind(NewZone)],
    )
    rows = zones.assign(change=change).loc[top]
    signed = [("+" if each > 0 else "") + spell(each) for each in rows["change"]]
    return drawn, rows.assign(Change=signed, Today=today[top].map(spell))


def _length(number: float) -> str:
    return f"{number:,.2f}" if abs(number) < 100 else count(number)
