"""`mobility workspace`."""

import argparse

from mobility_core import InputError
from mobility_core.cli.options import add_json_option
from mobility_core.cli.output import print_json
from mobility_core.workspace import default_home, stored_items


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--delete", nargs="+", default=[], metavar="ID", help="Delete these, and their models."
    )
    add_json_option(parser)


def run(arguments: argparse.Namespace) -> None:
    home = default_home()
    stored = {each.id: each for each in stored_items(home)}
    if unknown := [each for each in arguments.delete if each not in stored]:
        raise InputError(f"Nothing has the id '{unknown[0]}'. `mobility workspace` lists the ids.")
    for each in arguments.delete:
        stored[each].delete()
    left = stored_items(home)
    if arguments.json:
        rows = [
            {"id": h.id, "name": h.name, "models": h.n_models, "bytes": h.size_bytes} for h in left
        ]
        print_json({"path": str(home), "holdings": rows})
        return
    print(f"{home} holds{':' if left else ' nothing.'}")
    for each in left:
        print(f"{each.id}  {each.size_bytes / 1e6:8,.1f} MB  {each.n_models:3} models  {each.name}")
