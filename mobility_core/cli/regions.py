"""`mobility regions`."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

import mobility_core as mc
from mobility_core.cli import options
from mobility_core.cli.options import note_missing_ids
from mobility_core.cli.output import add_json_option, print_json, progress_bar
from mobility_core.figures.words import counted, length, rarer


class Count(argparse.Action):
    """`--count` is also the reading option that names a column, so it can be given twice."""

    def __call__(
        self, parser: object, namespace: argparse.Namespace, text: Any, option: object = None
    ) -> None:
        if re.fullmatch(r"-?\d{1,3}", text):  # a column may be called by its year
            namespace.n_regions = int(text)
        else:
            namespace.count = text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.conflict_handler = "resolve"
    parser.add_argument("--out", required=True, type=Path, metavar="GEOJSON")
    add_json_option(parser)
    options.add_read_options(parser, several=True)
    options.add_cell_options(parser)
    parser.add_argument_group("regions").add_argument(
        "--count",
        action=Count,
        metavar="N",
        help="how many (default: chosen on held-out people); or by name, the column of counts",
    )
    parser.set_defaults(n_regions=None)


def run(arguments: argparse.Namespace) -> None:
    if arguments.out.suffix.lower() not in (".geojson", ".json"):
        raise mc.InputError(f"Cannot write {arguments.out.name}. Its name must end in .geojson.")
    checkins = options.checkins_of(arguments, quiet=arguments.json)
    data = options.dataset_of(checkins, arguments, quiet=arguments.json)
    with progress_bar("Regions") as progress:
        regions = mc.regions(data, arguments.n_regions, progress)
    mc.export_regions(regions, arguments.out)
    if arguments.json:
        rows = json.loads(regions.table.to_json(orient="records"))
        print_json({"out": str(arguments.out), "regions": rows, **options.left_out(checkins, data)})
        return
    note_missing_ids(checkins)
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
