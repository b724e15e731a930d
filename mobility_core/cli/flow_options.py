"""Options for flows between zones. `dataset_of` finds them by their names."""

import argparse
from pathlib import Path

from mobility_core.cli.options import add_table_options


def add_flow_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("flows between zones")
    group.add_argument(
        "--within", metavar="COLUMN", help="trips end in zones that share the origin's value"
    )
    add_cost_options(
        group, "minutes or any cost, in place of distance: a long or square table, or OMX"
    )


def add_cost_options(group: argparse._ArgumentGroup, meaning: str) -> None:
    group.add_argument("--costs", type=Path, metavar="FILE", help=meaning)
    group.add_argument("--cost", metavar="NAME", help="its column or matrix, if it has several")
    group.add_argument("--cost-table", metavar="NAME", help="its sheet, if it has several")
    add_table_options(group, "cost-")
