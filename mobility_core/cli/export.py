"""`mobility export`."""

import argparse
from pathlib import Path

import mobility_core as mc
from mobility_core.cli.inputs import read_dataset
from mobility_core.cli.options import FIELDS, add_data_options, add_json_option, add_sharing_option
from mobility_core.cli.output import print_json, progress_bar
from mobility_core.exports import FORMATS
from mobility_core.exports.time_shares import SUMMARY, TIME_SHARES
from mobility_core.models.files import is_model_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To export a model's flows, give the file from `mobility fit` as `file`."
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="Write this file.")
    parser.add_argument(
        "--after", metavar="2h", help="Export only transitions that take about this long."
    )
    formats = {name: each.summary for name, each in FORMATS.items()} | {TIME_SHARES: SUMMARY}
    parser.add_argument(
        "--format",
        choices=list(formats),
        help="By default, the extension of --out decides the format. "
        + " ".join(f"'{name}' is {summary}." for name, summary in formats.items()),
    )
    parser.add_argument(
        "--draws",
        type=int,
        default=0,
        metavar="N",
        help="To show uncertainty, also write N versions from bootstrap samples of the people.",
    )
    add_sharing_option(parser)
    add_json_option(parser)
    add_data_options(parser)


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
        return read_dataset(arguments)
    if len(arguments.file) > 1:
        raise mc.InputError("Give either one model, or the files of one data set.")
    defaults = {name: field.default for name, field in FIELDS.items()}
    for name, default in (defaults | {"rename": None}).items():
        if getattr(arguments, name, default) != default:
            raise mc.InputError(
                f"The option '{name.replace('_', '-')}' is for data, and {arguments.file[0]} is a "
                "fitted model. Give it to `mobility fit`, or export the data itself."
            )
    return mc.load_model(arguments.file[0])
