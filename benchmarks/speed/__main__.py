"""Measure speed and memory, and write the tables into docs/speed.md. Use an idle machine."""

import argparse
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import pandas as pd

from benchmarks import pages
from benchmarks.speed import browser, features, peers, planner, scale, simulate
from sample_data import CITY


def tables(nyc: Path, folder: Path) -> dict[str, Callable[[], pd.DataFrame]]:
    real = {"City sample": CITY, "New York": nyc}

    def simulated(**shapes: simulate.Shape) -> dict[str, Path]:
        return {name.replace("_", " "): shape.file(folder) for name, shape in shapes.items()}

    def shaped() -> dict[str, Path]:
        return real | simulated(
            Many_people=simulate.MANY_PEOPLE, Long_histories=simulate.LONG_HISTORIES
        )

    against_peers = (
        peers.gravity(nyc),
        peers.reader(folder),
        planner.job(folder, 3000),
        planner.job(folder, 5900),
        peers.help_text(folder),
    )
    return {
        "engine": lambda: pd.DataFrame(chain(peers.latent_factors(nyc), peers.networks(nyc))),
        "peers": lambda: pd.DataFrame(chain(*against_peers)),
        "browser": lambda: pd.DataFrame(chain(browser.clicks(folder), browser.launch())),
        "memory": lambda: pd.DataFrame(scale.memory(folder)),
        "growth": lambda: scale.growth(folder),
        "python": lambda: features.table(features.python, shaped()),
        "commands": lambda: features.table(features.commands, shaped()),
        "pages": lambda: features.table(
            features.pages, real | simulated(Gowalla_size=simulate.GOWALLA)
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nyc", type=Path, required=True, help="Foursquare's New York check-ins")
    parser.add_argument("--folder", type=Path, required=True, help="for 3 GB of simulated files")
    parser.add_argument("--only", nargs="+", choices=tables(Path(), Path()), help="these tables")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "speed.md")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    measures = tables(arguments.nyc.absolute(), arguments.folder.absolute())
    for name in arguments.only or measures:
        pages.publish(arguments.page, name, measures[name]())


if __name__ == "__main__":
    main()
