"""`mobility regions`."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

import mobility_core as mc
from mobility_core.cli.inputs import left_out, note_missing_ids, read_dataset
from mobility_core.cli.options import add_data_options, add_json_option
from mobility_core.cli.output import print_json, progress_bar
from mobility_core.figures.words import counted, length, rarer


class Count(argparse.Action):
    """`--count 5` is the number of regions, while `--count trips` names the column of counts."""

    def __call__(
        self, parser: object, namespace: argparse.Namespace, text: Any, option: object = None
    ) -> None:
        if re.fullmatch(r"-?\d{1,3}", text):  # A year, such as 2019, is a column's name.
            namespace.n_regions = int(text)
        else:
            namespace.count = text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.conflict_handler = "resolve"
    parser.add_argument(
        "--out", required=True, type=Path, metavar="FILE", help="Write this GeoJSON."
    )
    add_json_option(parser)
    add_data_options(parser, flows=False)
    parser.add_argument_group("regions").add_argument(
        "--count",
        action=Count,
        metavar="N",
        help="Find N regions. By default, N is the number that best predicts held-out people. "
        "Give a name instead of a number to say which column holds the counts of trips.",
    )
    parser.set_defaults(n_regions=None)


def run(arguments: argparse.Namespace) -> None:
    if arguments.out.suffix.lower() not in (".geojson", ".json"):
        raise mc.InputError(f"Cannot write {arguments.out.name}. Its name must end in .geojson.")
    data = read_dataset(arguments, quiet=arguments.json)
    with progress_bar("Regions") as progress:
        regions = mc.regions(data, arguments.n_regions, progress)
    mc.export_regions(regions, arguments.out)
    if arguments.json:
        rows = json.loads(regions.table.to_json(orient="records"))
        print_json({"out": str(arguments.out), "regions": rows, **left_out(data)})
        return
    note_missing_ids(data.checkins)
    print(f"Wrote {counted(len(regions), 'region')} to {arguments.out}")
    if len(regions) == 1:
        if arguments.n_regions is None:
            print("No border shows: distance and desirability explain where people go.")
        return
    for region in regions.table.itertuples():
        cost = f"Trips across its border are {rarer(region.border)}"
        if not rarer(region.border):
            cost = "Distance alone sets it apart"
        elif pd.notna(region.width_km):
            cost += f", as if it were {length(region.width_km, data.domain.unit)} wide"
        print(f"{region.place}: {region.inside:.0%} of its trips stay inside. {cost}.")
