"""`mobility simulate`."""

import argparse
from pathlib import Path

import mobility_core as mc
from mobility_core import analysis
from mobility_core.analysis.residents import check_draws
from mobility_core.analysis.simulation import check_size
from mobility_core.cli.inputs import left_out, read_dataset
from mobility_core.cli.options import add_data_options, add_json_option, add_sharing_option
from mobility_core.cli.output import print_json, progress_bar
from mobility_core.dataset.measures import MEASURES, overlap_of_halves
from mobility_core.exports import to_csv
from mobility_core.storage import atomic_write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--people", type=int, default=1000, metavar="N", help="Simulate N people (default: 1000)."
    )
    parser.add_argument(
        "--days",
        type=float,
        metavar="D",
        help="Follow them for D days. The default is 7, or the span of the data if that is less.",
    )
    parser.add_argument("--out", required=True, type=Path, metavar="CSV", help="Write this file.")
    parser.add_argument(
        "--time-shares",
        type=Path,
        metavar="CSV",
        help="Also write where the simulated residents of each place spend their time.",
    )
    parser.add_argument(
        "--draws", type=int, default=0, metavar="K", help="Add K resamples to the time shares."
    )
    add_sharing_option(parser)
    add_json_option(parser)
    add_data_options(parser, flows=False)


def run(arguments: argparse.Namespace) -> None:
    check_size(arguments.people, arguments.days)
    check_draws(arguments.draws)
    for path in (arguments.out, arguments.time_shares):
        if path and path.suffix.lower() != ".csv":
            raise mc.InputError(f"Cannot write {path.name}. Its name must end in .csv.")
    if arguments.draws and not arguments.time_shares:
        raise mc.InputError("Draws are of the time shares. Name their file with --time-shares.")

    data = read_dataset(arguments)
    with progress_bar("Simulating") as progress:
        simulation = mc.simulate(
            data,
            arguments.people,
            arguments.days,
            everything=arguments.everything,
            progress=progress,
        )
    if arguments.time_shares:
        shares = analysis.time_shares(simulation, arguments.draws, data.seed)
        with atomic_write(arguments.time_shares) as partial:
            partial.write_bytes(to_csv(shares))
    mc.export_simulation(simulation, arguments.out)

    agreement = analysis.agreement(simulation.compare(data))
    halves = overlap_of_halves(data.sequences)
    if arguments.json:
        document = {
            "people": arguments.people,
            "checkins": len(simulation.people),
            "simulated": True,
            "out": str(arguments.out),
            "notes": simulation.notes,
            "measures": agreement.to_dict("index"),
            "map_overlap_of_real_halves": halves,
        }
        print_json(document | left_out(data))
        return
    print(f"Wrote {len(simulation.people):,} simulated check-ins to {arguments.out}")
    print(*simulation.notes, "Against the real people:", sep="\n")
    print(agreement.rename(MEASURES).rename_axis(None).to_string(float_format="{:.3f}".format))
    print(f"By place, two halves of the real people overlap by {halves:.3f}.")
