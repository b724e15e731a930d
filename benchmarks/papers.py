"""Rerun both papers' tables on the files given, and write them into docs/results.md.

Fits are cached, so a run that was stopped goes on from where it was.
"""

import argparse
from functools import partial
from pathlib import Path

import mobility_core as mc
from benchmarks import latent_paper, mssrm_paper, pages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nyc", type=Path, help="Foursquare's New York check-ins")
    parser.add_argument("--tokyo", type=Path, help="Foursquare's Tokyo check-ins, complete")
    parser.add_argument("--gowalla", type=Path, help="Gowalla's check-ins, whole or in part")
    parser.add_argument("--shanghai", type=Path, help="taxi pick-ups and drop-offs")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "results.md")
    files = parser.parse_args()
    publish = partial(pages.publish, files.page)

    if files.gowalla:
        data = mc.Dataset(mc.read_checkins(files.gowalla), cell_km=400)
        publish("gowalla", latent_paper.nll_table(data, latent_paper.FLICKR))
        publish("gowalla countries", latent_paper.same_country_table(data))
    if files.shanghai:
        for name, clean in (("shanghai", True), ("shanghai uncleaned", False)):
            checkins = mc.read_checkins(files.shanghai, mc.ReadOptions(legs="both", clean=clean))
            data = mc.Dataset(checkins, grid=(50, 50), bounds=(30, 120, 32, 122), time_bins=13)
            table = latent_paper.nll_table(data, latent_paper.SHANGHAI)
            publish(name, table if clean else table[table["Model"].str.contains("cluster")])
    for city in ("nyc", "tokyo"):
        if path := getattr(files, city):
            checkins = mc.read_checkins(path, mc.ReadOptions(clean=False))
            data = mc.Dataset(checkins, protocol="mssrm-paper")
            publish(f"{city} size", mssrm_paper.size_table(data, city))
            publish(f"{city} models", mssrm_paper.model_table(data, city))
            publish(f"{city} all models", mssrm_paper.full_table(data))
            publish(f"{city} hidden sizes", mssrm_paper.hidden_size_table(data, city))
            publish(f"{city} grid sizes", mssrm_paper.grid_size_table(data))


if __name__ == "__main__":
    main()
