"""`mobility scenario`."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import mobility_core as mc
from mobility_core import Scenario, analysis
from mobility_core.cli.options import COST_OPTIONS, add_fields, add_json_option
from mobility_core.cli.output import note, print_json, progress_bar
from mobility_core.dataset.costs import SETTINGS
from mobility_core.exports import to_csv
from mobility_core.models import entry_of
from mobility_core.storage import atomic_write

N_SHOWN = 5  # This many of the zones that gain most are printed, and as many that lose most.
# The options that each add one change to the scenario.
CHANGES = {
    "--add-jobs ZONE N": "Make N more trips end in the zone.",
    "--add-homes ZONE N": "Make N more trips start in the zone.",
    "--new-zone NAME LAT LON HOMES JOBS": "Add a zone where HOMES trips start and JOBS trips end.",
    "--scale-costs A,B C,D FACTOR": "Multiply the costs between two areas. Give each area as "
    "zone ids with commas between them, or as column=value.",
    "--close ZONE": "Close the zone, so that its visitors go elsewhere.",
    "--move-departures ZONE": "Start the zone's trips nearby instead, as when a station closes.",
    "--remove-homes ZONE": "Remove the trips that start in the zone.",
}
HEADINGS = {
    "effects": "How each attribute is associated with a zone's pull, other things being equal",
    "new_zones": "Zones as if they were new, scored on the protected counts",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="Use this model, which `mobility fit` saved.")
    parser.add_argument(
        "saved", type=Path, nargs="*", help="Compare scenarios that you stored with --save."
    )
    group = parser.add_argument_group(
        "changes", "Together these make one scenario. Repeat an option to change several zones."
    )
    for usage, meaning in CHANGES.items():
        flag, *values = usage.split()
        group.add_argument(
            flag, nargs=len(values), metavar=(*values,), action="append", default=[], help=meaning
        )
    for flag, meaning in (
        ("--from-neighbours", "Take this share of a new zone's trips from the zones near it."),
        ("--stay-home", "Let this share of a closed zone's visitors stay where they are."),
    ):
        group.add_argument(flag, type=float, default=0, metavar="SHARE", help=meaning)
    add_fields(group, {"--costs FILE": "Use these future costs, in today's unit.", **COST_OPTIONS})
    for flag, meaning in (
        ("--free-arrivals", "For counts of trips, let each zone's arrivals change with the costs."),
        ("--test-new-zones", "Test the method, by forecasting existing zones as if they were new."),
        ("--everything", "Start from the model's unprotected estimate, not the protected counts."),
    ):
        parser.add_argument(flag, action="store_true", help=meaning)
    for flag, metavar, meaning in (
        ("--save", "JSON", "Save the changes, to use them again or to put them in a report."),
        ("--out", "MATRIX", "Write the forecast trips to this .csv or .omx file."),
        ("--time-shares", "CSV", "With a simulator model, write where people then spend time."),
    ):
        parser.add_argument(flag, type=Path, metavar=metavar, help=meaning)
    parser.add_argument(
        "--totals",
        nargs=2,
        metavar=("ORIGINS", "DESTINATIONS"),
        help="First scale today's departures and arrivals to match these two columns of the zones.",
    )
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> None:
    model = mc.load_model(arguments.model)
    today = mc.baseline(model, arguments.totals, arguments.everything)
    from_options = replace(_scenario_from_options(arguments), habits=today.simulator is not None)
    scenarios = [Scenario.load(path) for path in arguments.saved]
    if from_options.changes or not scenarios:
        scenarios.append(from_options)
    if arguments.free_arrivals:
        scenarios = [replace(each, free_arrivals=True) for each in scenarios]
    if len(scenarios) > 1 and (arguments.out or arguments.time_shares):
        raise mc.InputError("A matrix is of one scenario. Give only one with --out.")
    if arguments.save and not from_options.changes:
        raise mc.InputError("There is nothing to save. Give a change, such as --add-jobs.")
    forecasts = [today.forecast(each) for each in scenarios]
    changed, extras = [each for each in forecasts if each.scenario.changes], {}
    if entry_of(model).name == "attributes" and (arguments.json or not changed):
        extras["effects"] = analysis.attribute_effects(model)
    if arguments.test_new_zones:
        with progress_bar("Testing") as progress:
            extras["new_zones"] = analysis.new_zone_scores(today, progress)
    if arguments.time_shares:
        shares = to_csv(forecasts[0].time_shares())
        with atomic_write(arguments.time_shares) as partial:
            partial.write_bytes(shares)
        note("The time shares are those of simulated people.")
    if arguments.save:
        scenarios[-1].save(arguments.save)
    if arguments.out:
        mc.export_forecast(forecasts[0], arguments.out)

    notes = list(dict.fromkeys(text for each in forecasts for text in each.notes))
    if arguments.json:
        tables = {name: table.to_dict("records") for name, table in extras.items()}
        print_json({"scenarios": [_document(each) for each in forecasts], "notes": notes} | tables)
        return
    for text in notes:
        note(text)
    table = analysis.compare_forecasts(changed or forecasts)[: len(changed) + 1]
    print(table.to_string(float_format="{:,.3f}".format, formatters={"trips": "{:,.0f}".format}))
    for forecast in changed:
        _print_changes(forecast)
    for name, table in extras.items():
        print(f"\n{HEADINGS[name]}\n{table.to_string(index=False, float_format='{:.2f}'.format)}")
    if arguments.test_new_zones:
        means = extras["new_zones"][["cpc", "cpc_copying"]].mean()
        print(f"Tested: {len(extras['new_zones']):,} of the {len(today.flows.places):,} zones.")
        print("The mean CPC is {:.3f}, against {:.3f} for copying the nearest.".format(*means))
    if arguments.out:
        print(f"\nWrote {arguments.out}")


def _print_changes(forecast: analysis.Forecast) -> None:
    print(f"\n{forecast.scenario.name}: at least {forecast.moved:,.0f} trips change destination.")
    if forecast.curves:
        print(forecast.summary.to_string(float_format="{:,.3f}".format))
    zones = forecast.supported[["cell", "place", "before", "after", "change"]]
    gains, losses = zones.query("change >= 0.5")[:N_SHOWN], zones.query("change <= -0.5")[-N_SHOWN:]
    if len(shown := pd.concat([gains, losses])):
        print("The arrivals that change most")
        print(shown.to_string(index=False, float_format="{:,.0f}".format))


def _scenario_from_options(arguments: argparse.Namespace) -> Scenario:
    scenario = Scenario(arguments.save.stem) if arguments.save else Scenario()
    if arguments.stay_home and not arguments.close:
        raise mc.InputError("--stay-home is for the visitors of a zone that --close names.")
    if arguments.from_neighbours and not arguments.new_zone:
        raise mc.InputError("--from-neighbours is for a zone that --new-zone adds.")
    for name, lat, lon, homes, jobs in arguments.new_zone:
        scenario = scenario.new_zone(name, lat, lon, homes, jobs, arguments.from_neighbours)
    for zone, n in arguments.add_jobs:
        scenario = scenario.add(zone, jobs=n)
    for zone, n in arguments.add_homes:
        scenario = scenario.add(zone, homes=n)
    if arguments.costs:
        given = {name: vars(arguments)[name] for name in SETTINGS.values()}
        scenario = scenario.with_costs(arguments.costs, **{k: v for k, v in given.items() if v})
    for first, second, factor in arguments.scale_costs:
        scenario = scenario.scale_costs(first.split(","), second.split(","), factor)
    for [zone] in arguments.close:
        scenario = scenario.close(zone, arguments.stay_home)
    for [zone] in arguments.move_departures:
        scenario = scenario.move_departures(zone)
    for [zone] in arguments.remove_homes:
        scenario = scenario.remove_homes(zone)
    return scenario


def _document(forecast: analysis.Forecast) -> dict[str, Any]:
    return {
        "name": forecast.scenario.name,
        "summary": forecast.summary.to_dict("index"),
        "moved": forecast.moved,
        "curves": pd.DataFrame(forecast.curves).to_dict("records"),
        "zones": forecast.zones.to_dict("records"),
    }
