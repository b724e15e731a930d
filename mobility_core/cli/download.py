"""`mobility download`."""

import argparse
import sys

from mobility_core.cli.options import add_json_option
from mobility_core.cli.output import print_json, progress_bar
from mobility_core.workspace.downloads import PUBLIC_DATA, download


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sizes = (f"{name} ({data.megabytes} MB)" for name, data in PUBLIC_DATA.items())
    parser.add_argument("name", type=str.lower, help=f"Choose one of: {', '.join(sizes)}.")
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> None:
    with progress_bar(arguments.name) as progress:
        path = download(arguments.name, progress)
    citation = PUBLIC_DATA[arguments.name].citation
    if arguments.json:
        print_json({"path": str(path), "citation": citation})
        return
    print(f"Its publishers ask you to cite {citation}.", file=sys.stderr)
    print(path)
