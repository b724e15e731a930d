"""`mobility export`."""

import argparse
from dataclasses import fields
from pathlib import Path

import mobility_core as mc
from mobility_core.cli.flow_options import add_flow_options
from mobility_core.cli.options import add_cell_options, add_read_options, checkins_of, dataset_of
from mobility_core.cli.output import add_json_option, add_sharing_option, print_json, progress_bar
from mobility_core.exports import FORMATS
from mobility_core.exports.time_shares import SUMMARY, TIME_SHARES
from mobility_core.models.files import is_model_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "In place of data, `file` may be a model that `mobility fit` wrote."
    parser.add_argument("--out", required=True, type=Path, metavar="FILE")
    parser.add_argument("--after", metavar="2h", help="the time between check-ins (default: any)")
    parser.add_argument(
        "--format",
        choices=[*FORMATS, TIME_SHARES],
        help="; ".join(f"{name}: {each.summary}" for name, each in FORMATS.items())
        + f"; {TIME_SHARES}: {SUMMARY} (default: by the ending of FILE)",
    )
    parser.add_argument(
        "--draws", type=int, default=0, metavar="N", help="also write N from resampled people"
    )
    add_sharing_option(parser)
    add_json_option(parser)
    add_read_options(parser, several=True)
    add_cell_options(parser)
    add_flow_options(parser)


def run(arguments: argparse.Namespace) -> None:
    source = _source(arguments)
    with progress_bar("export") as progress:
        asked = arguments.after, arguments.format, arguments.everything
        notes = mc.export(source, arguments.out, *asked, progress, arguments.draws)
    if arguments.json:
        print_json({"out": str(arguments.out), "notes": notes})
    else:
        print(f"Wrote {arguments.out}", *notes, sep="\n")


def _source(arguments: argparse.Namespace) -> mc.Model | mc.Dataset:
    if not any(map(is_model_file, arguments.file)):
        return dataset_of(checkins_of(arguments), arguments)
    if len(arguments.file) > 1:
        raise mc.InputError("Give either one model, or the files of one data set.")
    defaults = {each.name: each.default for each in fields(mc.ReadOptions) + fields(mc.Dataset)}
    for name, default in (defaults | {"rename": None}).items():
        if getattr(arguments, name, default) != default:
            raise mc.InputError(
                f"The option '{name.replace('_', '-')}' is for data, and {arguments.file[0]} is a "
                "fitted model. Give it to `mobility fit`, or export the data itself."
            )
    return mc.load_model(arguments.file[0])
