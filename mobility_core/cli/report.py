"""`mobility report`."""

import argparse
from pathlib import Path

import mobility_core as mc
from mobility_core.analysis.simulation import is_simulated
from mobility_core.cli import options
from mobility_core.cli.flow_options import add_flow_options
from mobility_core.cli.options import note_missing_ids
from mobility_core.cli.output import add_sharing_option, progress_bar
from mobility_core.installation import APP_FOLDER
from mobility_core.storage import atomic_write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="HTML")
    parser.add_argument(
        "--compare", nargs=2, default=(), metavar="SLICE", help="two slices, such as 6-10h 17-21h"
    )
    parser.add_argument(
        "--scenario",
        type=Path,
        action="append",
        default=[],
        metavar="JSON",
        help="from `mobility scenario --save`; may be repeated",
    )
    add_sharing_option(parser)
    options.add_read_options(parser, several=True)
    options.add_cell_options(parser)
    add_flow_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from mobility_core.figures import report  # With Plotly, too slow to import for every command.

    data = options.dataset_of(options.checkins_of(arguments), arguments)
    names = [path.name for path in arguments.file]
    plan = report.Plan(
        data,
        ", ".join(names),
        names,
        options.read_options(arguments),
        simulated=is_simulated(data.checkins)
        or names[0] in {path.name for path in APP_FOLDER.glob("sample_data/simulated_*")},
        sliced=[data.variant(slice=f"{data.slice} {text}".strip()) for text in arguments.compare],
        everything=arguments.everything,
        scenarios=[(path.name, mc.Scenario.load(path)) for path in arguments.scenario],
    )
    for name, each in plan.fits:
        with progress_bar(name) as progress:
            mc.fit(name, each, progress)
    with atomic_write(arguments.out) as partial:
        partial.write_bytes(report.render(plan, mc.fit))
    note_missing_ids(data.checkins)
    print(f"Wrote {arguments.out}")
