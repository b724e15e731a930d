"""Test simulated people against held-out ones, and write the tables into docs/results.md.

Fits are cached. Times are CPU seconds on one thread, so set OMP_NUM_THREADS=1.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import mobility_core as mc
from benchmarks import pages
from benchmarks.simulation import baselines, membership, places, sandy
from benchmarks.speed.clock import command
from mobility_core.analysis import agreement
from mobility_core.dataset import Part
from mobility_core.dataset.homes import homes_of
from mobility_core.dataset.measures import MEASURES, distributions, measures
from mobility_core.durations import DAY
from mobility_core.evaluation import mean_nll
from mobility_core.models.simulator.calibration import Calibration
from mobility_core.models.simulator.people import Population
from mobility_core.models.simulator.simulator import Simulator
from mobility_core.progress import silent
from mobility_core.storage import Scratch
from mobility_core.workspace import Fit
from sample_data import CITY

CELL_KM, SPLIT_SEED = 1, 1
FUSION_STEPS = 400
N_SPLITS = 6  # for the attacker who holds other people
COLUMNS = ["user", "time", "lat", "lon", "utc_offset_min"]


def on_cells(rows: pd.DataFrame, split: str | None = None) -> mc.Dataset:
    checkins = mc.read_checkins(rows, mc.ReadOptions(split=split, stops=False))
    return mc.Dataset(checkins, cell_km=CELL_KM, split=split)


def simulated_like(data: mc.Dataset) -> pd.DataFrame:
    """As many people, over as many days, by the defaults."""
    days = (data.domain.end_s - data.domain.start_s) // DAY + 1
    rows = mc.simulate(data, data.checkins.n_users, days).to_frame()
    return rows.astype({"user": str, "home": str})[[*COLUMNS, "home"]]


def city(checkins: mc.CheckIns) -> Iterator[tuple[str, str]]:
    whole = mc.Dataset(checkins, cell_km=CELL_KM, protocol="people", seed=SPLIT_SEED)
    rows = checkins.to_frame()[COLUMNS]
    is_out = rows["user"].isin(whole.users[whole.sequences.person[whole.parts == Part.TEST]])
    tables = {"real": rows[~is_out], "held out": rows[is_out]}
    tables["simulated"] = simulated_like(on_cells(tables["real"]))[COLUMNS]
    data = {name: on_cells(table) for name, table in tables.items()}
    yield from likeness(data)
    yield from usefulness(tables, whole)
    yield from privacy(tables, whole)


def likeness(data: dict[str, mc.Dataset]) -> Iterator[tuple[str, str]]:
    groups = {name: (each.sequences, each.cells) for name, each in data.items()}
    epr = baselines.exploration_and_return(data["real"], np.random.default_rng(0))
    found = {
        name: measures(people[people.position < baselines.LENGTH], cells)
        for name, (people, cells) in (groups | {"epr": (epr, data["real"].cells)}).items()
    }
    apart = [
        agreement(distributions(found["held out"], found[name]))["divergence"]
        for name in ("simulated", "real", "epr")
    ]
    for name in apart[0].index:
        label = MEASURES[name].partition(" (")[0]
        yield label, "{:.4f} ({:.4f}, {:.3f})".format(*(each[name] for each in apart))
    for horizon, words in (("1d", "day"), ("7d", "week")):
        pairs = [
            data[name].variant(horizon=horizon).transitions() for name in ("simulated", "held out")
        ]
        same = [np.average(each.origin == each.destination, weights=each.count) for each in pairs]
        yield f"Same cell a {words} later (held out)", "{:.1%} ({:.1%})".format(*same)


def usefulness(tables: dict[str, pd.DataFrame], whole: mc.Dataset) -> Iterator[tuple[str, str]]:
    """Someone stands alone in every cell, so that both fits choose among the same ones."""
    test, cells = tables["held out"].groupby("user").head(baselines.LENGTH), whole.cells.to_frame()
    alone = cells[["lat", "lon"]].assign(
        user=cells["cell"], time=test["time"].min(), utc_offset_min=0
    )
    held_out = pd.concat([test, alone]).assign(held_out=True)
    both = (
        pd.concat([tables[name].assign(held_out=False), held_out]) for name in ("simulated", "real")
    )
    data = [on_cells(rows, "held_out") for rows in both]
    data[0].domain.check_places(data[1].cells)
    for name, settings in (("affinity", {}), ("fusion", {"max_steps": FUSION_STEPS})):
        ours, real = (mean_nll(Fit(name, each, settings).results()) for each in data)
        yield (
            f"NLL of `{name}` fitted on them (on real)",
            f"{ours:.3f} ({real:.3f}): {ours / real - 1:+.1%}",
        )


def visits(rows: pd.DataFrame, whole: mc.Dataset) -> pd.DataFrame:
    cell = whole.cells.ids[whole.cells.locate(rows["lat"].to_numpy(), rows["lon"].to_numpy())]
    return rows.reset_index(drop=True).assign(cell=cell)


def informed_aucs(rows: pd.DataFrame, whole: mc.Dataset, seed: int) -> pd.Series:
    """A third of the people are the input, a third are not, and the attacker holds the rest."""
    homes = pd.Series(whole.cells.ids[homes_of(whole.sequences)], whole.users)
    third = np.random.default_rng(seed).integers(3, size=len(whole.users))
    thirds = [rows[third[pd.factorize(rows["user"])[0]] == n] for n in range(3)]
    real = (visits(each.assign(home=each["user"].map(homes)), whole) for each in thirds)
    return membership.informed_aucs(visits(simulated_like(on_cells(thirds[0])), whole), *real)


def privacy(tables: dict[str, pd.DataFrame], whole: mc.Dataset) -> Iterator[tuple[str, str]]:
    output, members, others = (visits(tables[n], whole) for n in ("simulated", "real", "held out"))
    aucs = membership.aucs(output, members, others)
    print(aucs.to_string(), flush=True)
    yield "Membership AUC, from the output", f"{aucs.max():.3f}"

    rows = pd.concat([tables["real"], tables["held out"]])
    by_split = pd.DataFrame([informed_aucs(rows, whole, seed) for seed in range(N_SPLITS)])
    print(by_split.to_string(), flush=True)
    yield "The same, holding other real people too", f"{by_split.mean().max():.3f}"

    visitors = members.groupby("cell")["user"].nunique()
    yield "Check-ins at rare places", str((output["cell"].map(visitors).fillna(0) < 5).sum())
    matched = (membership.pairs_matched(output, each) for each in (members, others))
    yield "Home and work matched: members (held out)", "{:.1%} ({:.1%})".format(*matched)


def speed(path: Path) -> pd.DataFrame:
    data, random = mc.Dataset(mc.read_checkins(path), cell_km=CELL_KM), np.random.default_rng(0)
    fusion, simulator = mc.fit("fusion", data, max_steps=FUSION_STEPS), mc.fit("simulator", data)
    assert isinstance(simulator, Simulator)
    users, span_s, rates = np.arange(400).astype(str), simulator.timing.span_s, []
    calibration = Calibration(**simulator.calibration_)
    people = Population(simulator, calibration, users, calibration.residents, random)
    for draw in (
        lambda: people.live(span_s, baselines.LENGTH, silent),
        lambda: baselines.plain_loop(fusion, data, len(users), random),
    ):
        started = time.process_time()
        rates.append(len(draw()) / (time.process_time() - started))
    scratch = Scratch()
    large = ["--people", 100_000, "--days", 7, "--out", scratch.path / "people.csv"]
    cost = command(scratch.path, "simulate", path, *large)
    ours, plain = rates
    rows = {
        "Check-ins a second (plain loop)": f"{ours:,.0f} ({plain:,.0f}): ×{ours / plain:.1f}",
        "100,000 people for a week": f"{cost.seconds:.0f} s, {cost.gigabytes:.1f} GB",
    }
    return pd.DataFrame(rows.items(), columns=["Speed", "New York"])


def cities(files: argparse.Namespace) -> pd.DataFrame:
    paths = {"New York": files.nyc, "Tokyo": files.tokyo}
    table = pd.DataFrame({name: dict(city(mc.read_checkins(path))) for name, path in paths.items()})
    return table.reset_index(names="Simulated people")


def maps(files: argparse.Namespace) -> pd.DataFrame:
    mapped = {
        "New York, 5 km": mc.Dataset(mc.read_checkins(files.nyc), cell_km=5),
        "City sample, 250 m": mc.Dataset(mc.read_checkins(CITY), cell_km=0.25),
    }
    return pd.DataFrame([row for each in mapped.items() for row in places.rows(*each)])


TABLES: dict[str, Callable[[argparse.Namespace], pd.DataFrame]] = {
    "simulation": cities,
    "simulated places": maps,
    "sandy": lambda files: sandy.table(mc.read_checkins(files.nyc)),
    "simulation speed": lambda files: speed(files.nyc),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nyc", type=Path, help="Foursquare's New York check-ins")
    parser.add_argument("tokyo", type=Path, help="Foursquare's Tokyo check-ins, whole or in part")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "results.md")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=TABLES, help="these tables")
    given = parser.parse_args()
    for name in given.only:
        pages.publish(given.page, name, TABLES[name](given))


if __name__ == "__main__":
    main()
