"""`mobility report`."""

import argparse
from pathlib import Path

import mobility_core as mc
from mobility_core.analysis.simulation import is_simulated
from mobility_core.cli.inputs import note_missing_ids, read_dataset, read_options
from mobility_core.cli.options import add_data_options, add_sharing_option
from mobility_core.cli.output import progress_bar
from mobility_core.installation import APP_FOLDER
from mobility_core.storage import atomic_write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="HTML", help="Write this file.")
    parser.add_argument(
        "--compare",
        nargs=2,
        default=(),
        metavar="SLICE",
        help="Compare travel at two times, such as 6-10h 17-21h, or weekdays weekends.",
    )
    parser.add_argument(
        "--scenario",
        type=Path,
        action="append",
        default=[],
        metavar="JSON",
        help="Include a scenario from `mobility scenario --save`. You can repeat this option.",
    )
    add_sharing_option(parser)
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from mobility_core.figures import report  # Imports Plotly, which would slow down --help.

    data = read_dataset(arguments)
    names = [path.name for path in arguments.file]
    plan = report.Plan(
        data,
        ", ".join(names),
        names,
        read_options(arguments),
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
