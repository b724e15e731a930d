"""Forecast the trips after new homes, jobs, zones or costs."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

import mobility_core as mc
from mobility_core import Scenario, analysis
from mobility_core.cli.output import (
    add_json_option,
    add_sharing_option,
    note,
    print_json,
)
from mobility_core.models import entry_of

SHOWN = 5  # of the zones that gain most, and of those that lose most


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a file written by `mobility fit`")
    parser.add_argument("saved", type=Path, nargs="*", help="scenarios to compare, from --save")
    group = parser.add_argument_group("changes, which make one scenario (each may be repeated)")
    for flag, values, meaning in (
        ("--add-jobs", ("ZONE", "N"), "so many more trips end there"),
        ("--add-homes", ("ZONE", "N"), "so many more trips start there"),
        ("--new-zone", ("NAME", "LAT", "LON", "HOMES", "JOBS"), "a zone that does not exist yet"),
        ("--scale-costs", ("A,B", "C,D", "FACTOR"), "between two areas: ids, or column=value"),
        ("--close", ("ZONE",), "it draws and sends no trips"),
    ):
        group.add_argument(
            flag, nargs=len(values), metavar=values, action="append", default=[], help=meaning
        )
    parser.add_argument(
        "--totals",
        nargs=2,
        metavar=("ORIGINS", "DESTINATIONS"),
        help="first balance today's trips to these two columns of the zones",
    )
    parser.add_argument("--save", type=Path, metavar="JSON", help="keep the changes")
    parser.add_argument("--out", type=Path, metavar="MATRIX", help="write the trips: .csv or .omx")
    add_sharing_option(parser)
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> None:
    typed, scenarios = _typed(arguments), [Scenario.load(path) for path in arguments.saved]
    scenarios += [typed] * bool(typed.changes or not scenarios)
    if len(scenarios) > 1 and arguments.out:
        raise mc.InputError("A matrix is of one scenario. Give only one with --out.")
    if arguments.save and not typed.changes:
        raise mc.InputError("There is nothing to save. Give a change, such as --add-jobs.")
    model = mc.load_model(arguments.model)
    today = mc.baseline(model, arguments.totals, arguments.everything)
    forecasts = [today.forecast(each) for each in scenarios]
    if arguments.save:
        typed.save(arguments.save)
    if arguments.out:
        mc.export_forecast(forecasts[0], arguments.out)
    effects = analysis.attribute_effects(model) if entry_of(model).name == "attributes" else None

    if arguments.json:
        found = [
            {
                "name": each.scenario.name,
                "summary": _plain(each.summary).to_dict("index"),
                "zones": _plain(each.zones).to_dict("records"),
            }
            for each in forecasts
        ]
        about = {} if effects is None else {"effects": _plain(effects).to_dict("records")}
        print_json({"scenarios": found, "notes": today.flows.notes} | about)
        return
    for each in today.flows.notes:
        note(each)
    changed = [each for each in forecasts if each.scenario.changes]
    table = analysis.compare_forecasts(changed) if changed else forecasts[0].summary[["before"]].T
    print(
        table.rename({"before": "Today"}).to_string(
            float_format="{:,.3f}".format, formatters={"trips": "{:,.0f}".format}
        )
    )
    for forecast in changed:
        zones = forecast.zones[forecast.zones["change"].abs() >= 0.5]
        ends = pd.concat(
            [zones.query("change > 0").head(SHOWN), zones.query("change < 0").tail(SHOWN)]
        )
        shown = ends[["cell", "place", "before", "after", "change"]]
        print(f"\n{forecast.scenario.name}: the arrivals that change most")
        print(shown.to_string(index=False, float_format="{:,.0f}".format) if len(shown) else "None")
    if effects is not None and len(effects) and not changed:
        print("\nWhat goes with a zone's pull, other things being equal")
        print(effects.to_string(index=False, float_format="{:.2f}".format))
    if arguments.out:
        print(f"\nWrote {arguments.out}")


def _typed(arguments: argparse.Namespace) -> Scenario:
    scenario = Scenario(arguments.save.stem) if arguments.save else Scenario()
    for name, *values in arguments.new_zone:
        scenario = scenario.new_zone(name, *map(_number, values))
    for zone, n in arguments.add_jobs:
        scenario = scenario.add(zone, jobs=_number(n))
    for zone, n in arguments.add_homes:
        scenario = scenario.add(zone, homes=_number(n))
    for first, second, factor in arguments.scale_costs:
        scenario = scenario.scale_costs(first.split(","), second.split(","), _number(factor))
    for [zone] in arguments.close:
        scenario = scenario.close(zone)
    return scenario


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise mc.InputError(f"'{text}' is not a number, such as 5000 or 0.7.") from None


def _plain(table: pd.DataFrame) -> Any:
    """JSON has no word for what is undefined or unbounded."""
    return table.astype(object).mask(table.isna() | table.isin([float("inf")]), None)
