"""Time `inspect`, and write the tables into docs/speed.md. Use an idle machine."""

import argparse
from pathlib import Path

import pandas as pd

from benchmarks import pages
from benchmarks.speed import release, scale


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="for simulated files")
    parser.add_argument("--released", type=Path, help="a Python with the first release")
    parser.add_argument("--growth", action="store_true", help="from 5 to 50 million rows (3 GB)")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "speed.md")
    arguments = parser.parse_args()
    if not (arguments.released or arguments.growth):
        parser.error("give --released, --growth or both")
    folder = arguments.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    if arguments.released:
        rows = release.inspect(arguments.released, folder)
        pages.publish(arguments.page, "reading", pd.DataFrame(rows))
    if arguments.growth:
        pages.publish(arguments.page, "reading-growth", pd.DataFrame(scale.inspect(folder)))


if __name__ == "__main__":
    main()
