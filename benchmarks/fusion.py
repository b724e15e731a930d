"""Measure `fusion` on the files given, and write its tables into docs/results.md.

Fits are cached, so a run that was stopped goes on from where it was. Ablations are not.
"""

import argparse
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import mobility_core as mc
from benchmarks import pages
from mobility_core.analysis.sets import likely_sets
from mobility_core.dataset import Part
from mobility_core.evaluation import (
    evaluate,
    held_out_queries,
    mean_nll,
    paired_difference,
    summarise,
)
from mobility_core.models.fusion.candidates import Candidates
from mobility_core.models.fusion.crowd import AFFINITY, DESIRABILITY, USAGE
from mobility_core.models.fusion.evidence import Evidence, Reader
from mobility_core.models.fusion.fusion import Fusion
from mobility_core.models.fusion.history import Window
from mobility_core.workspace import Fit

TABLES = ("paper", "sets", "rivals", "mssrm", "ablation")
RIVALS = [name for name, entry in mc.MODELS.items() if entry.family in ("counts", "latent")]
LEVELS = (0.5, 0.8, 0.95)
ABLATION_STEPS = 400


@dataclass(eq=False)
class Ablated(Fusion):
    """Fusion with some evidence blanked, in training and in scoring."""

    blank: tuple[str, ...] = ()  # fields of the evidence
    maps: slice | None = None  # of the crowd

    def _reader(self, sequences: mc.Sequences) -> Reader:
        blank, maps = self.blank, self.maps

        class Blanking(Reader):
            def _gather(self, window: Window, candidates: Candidates) -> Evidence:
                seen = super()._gather(window, candidates)
                if maps:
                    seen.crowd[:, maps] = 0
                for name in blank:
                    getattr(seen, name).zero_()
                return seen

        return Blanking(self._surroundings, sequences, self.window)


ABLATIONS = {
    "Nothing": Ablated(),
    "Distance cost": Ablated(blank=("ring",)),
    "Desirability": Ablated(maps=DESIRABILITY),
    "Visitors at the due hour, and returns": Ablated(maps=USAGE),
    "Affinity": Ablated(maps=AFFINITY),
    "Kind of place": Ablated(blank=("held_share",)),
    "Similar people": Ablated(blank=("peers",)),
    "Attention: every check-in votes alike": Ablated(blank=("memories",)),
    "All context": Ablated(blank=("present", "day", "memories", "places", "routines")),
    "Habits: the window is one check-in": Ablated(window=1),
}


def paper_table(data: mc.Dataset) -> pd.DataFrame:
    fits = {f"`fusion`, seed {n}": Fit("fusion", replace(data, seed=n)) for n in range(3)}
    rows = pd.DataFrame({n: summarise(f.model(), f.results()) for n, f in fits.items()}).T
    rows.loc["**`fusion`, mean**"] = rows.mean()
    return pd.DataFrame(
        {
            "Model": name,
            **{f"Recall@{k}": f"{row[f'recall@{k}']:.4f}" for k in (1, 5, 10)},
            "NLL": f"{row['nll']:.3f}",
            "Perplexity": f"{np.exp(row['nll']):.1f}",
            "Fit (s)": f"{row['fit_seconds']:.0f}",
        }
        for name, row in rows.iterrows()
    )


def sets_row(data: mc.Dataset) -> dict[str, str]:
    """How often the sets hold the true cell, and their median size."""
    queries = held_out_queries(data)
    truth = data.sequences.cell[queries.rows + 1]
    held, sizes = np.empty((2, len(LEVELS), len(queries)))
    for run, log_probabilities in Fit("fusion", data).model().blocks(queries):
        for index, level in enumerate(LEVELS):
            sets = likely_sets(log_probabilities, level)
            held[index, run] = sets[np.arange(len(sets)), truth[run]]
            sizes[index, run] = sets.sum(axis=1)
    return {
        f"{level:.0%} set": f"{hits.mean():.1%} ({np.median(size):.0f})"
        for level, hits, size in zip(LEVELS, held, sizes, strict=True)
    }


def versus(data: mc.Dataset, rivals: list[str]) -> dict[str, str]:
    """Fusion beside whichever of the rivals has the lowest test loss."""
    ours = Fit("fusion", data)
    rival = min((Fit(name, data) for name in rivals), key=lambda fit: mean_nll(fit.results()))
    difference = paired_difference(ours.results(), rival.results())
    return {
        "`fusion`": f"{mean_nll(ours.results()):.3f}",
        "Rival": f"`{rival.name}` {mean_nll(rival.results()):.3f}",
        "Difference (95%)": "{:+.3f} ({:+.3f} to {:+.3f})".format(*difference),
        "Fit (s)": f"{ours.model().fit_seconds_:.0f}",
        "Rival's fit (s)": f"{rival.model().fit_seconds_:.0f}",
    }


def ablation_column(data: mc.Dataset) -> list[str]:
    """Validation loss with all the evidence, then how much each ablation adds to it."""
    whole, *others = (
        evaluate(replace(model, max_steps=ABLATION_STEPS).fit(data), data, part=Part.VALIDATION)
        for model in ABLATIONS.values()
    )
    differences = (paired_difference(each, whole) for each in others)
    return [
        f"{mean_nll(whole):.3f}",
        *("{:+.3f} ({:+.3f} to {:+.3f})".format(*d) for d in differences),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nyc", type=Path, help="Foursquare's New York check-ins")
    parser.add_argument("tokyo", type=Path, help="Foursquare's Tokyo check-ins, whole or in part")
    parser.add_argument("shanghai", type=Path, help="taxi pick-ups and drop-offs")
    parser.add_argument("gowalla", type=Path, help="Gowalla's check-ins, whole or in part")
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--page", type=Path, default=pages.DOCS / "results.md")
    given = parser.parse_args()
    publish = partial(pages.publish, given.page)

    uncleaned = mc.read_checkins(given.nyc, mc.ReadOptions(clean=False))
    paper = mc.Dataset(uncleaned, protocol="mssrm-paper")
    places = {
        "New York": mc.Dataset(mc.read_checkins(given.nyc)),
        "Tokyo": mc.Dataset(mc.read_checkins(given.tokyo)),
        "Shanghai": mc.Dataset(mc.read_checkins(given.shanghai)),
        "World": mc.Dataset(mc.read_checkins(given.gowalla), cell_km=400),
    }
    splits = {
        f"{place}, `{protocol}`": replace(data, protocol=protocol)
        for place, data in places.items()
        for protocol in ("future", "people")
    }

    if "paper" in given.tables:
        publish("paper", paper_table(paper))
    if "sets" in given.tables:
        cities = {n: data for n, data in splits.items() if n.startswith(("New York", "Tokyo"))}
        cities["New York, `mssrm-paper`"] = paper
        publish("sets", pd.DataFrame({"Data": n, **sets_row(d)} for n, d in cities.items()))
    if "rivals" in given.tables:
        publish("rivals", pd.DataFrame({"Data": n, **versus(d, RIVALS)} for n, d in splits.items()))
    if "mssrm" in given.tables:
        future = {n: data for n, data in splits.items() if data.protocol == "future"}
        publish(
            "mssrm", pd.DataFrame({"Data": n, **versus(d, ["mssrm"])} for n, d in future.items())
        )
    if "ablation" in given.tables:
        chosen = {
            "New York, `mssrm-paper`": paper,
            "Shanghai, `people`": splits["Shanghai, `people`"],
        }
        columns = {name: ablation_column(data) for name, data in chosen.items()}
        publish("ablation", pd.DataFrame({"Taken away": list(ABLATIONS), **columns}))


if __name__ == "__main__":
    main()
