"""Predict the last venue of each of GETNext's test trajectories, beside the published results.

Give GETNext's NYC_train.csv, NYC_val.csv and NYC_test.csv, in that order. Or give one file with the
columns user, time, venue_id, category, lat, lon, utc_offset_min, part, trajectory and target.
Fits are cached, so a run that was stopped goes on from where it was.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import mobility_core as mc
from benchmarks import pages
from mobility_core.evaluation.metrics import mean_scores, outcomes
from mobility_core.workspace import Fit

N_SEEDS = 3
PARTS = ("train", "val", "test")
GETNEXT_COLUMNS = {
    "user_id": "user",
    "UTC_time": "time",
    "POI_id": "venue_id",
    "POI_catname": "category",
    "latitude": "lat",
    "longitude": "lon",
    "timezone": "utc_offset_min",
    "trajectory_id": "trajectory",
}
METRICS = {"recall@1": "Acc@1", "recall@5": "Acc@5", "recall@10": "Acc@10", "mrr": "MRR"}
# STHGCN's is from its README, and the language models' are from GA-LLM's paper (arXiv 2505.13526).
PUBLISHED = [
    {"Model": "STHGCN, as published", "Time": "unknown", "recall@1": 0.273},
    {"Model": "LLM4POI, as published", "Time": "known", "recall@1": 0.337},
    {"Model": "GA-LLM, as published", "Time": "known", "recall@1": 0.392},
]


def read_rows(paths: list[Path]) -> pd.DataFrame:
    """The check-ins, in the order of a data set's sequences."""
    if len(paths) == 1:
        rows = pd.read_csv(paths[0], dtype={"user": str, "venue_id": str})
    else:
        files = [pd.read_csv(path, dtype={"user_id": str, "POI_id": str}) for path in paths]
        rows = pd.concat(
            each[list(GETNEXT_COLUMNS)].rename(columns=GETNEXT_COLUMNS).assign(part=part)
            for each, part in zip(files, PARTS, strict=True)
        )
    rows["time"] = pd.to_datetime(rows["time"], utc=True)
    rows = rows.sort_values(["user", "time"], kind="stable", ignore_index=True)
    return rows if "target" in rows else rows.assign(target=mark_targets(rows))


def mark_targets(rows: pd.DataFrame) -> pd.Series:
    """As in STHGCN: a test trajectory's last row, if the training part has its person and venue."""
    train, keys = rows[rows["part"] == "train"], ["user", "part", "trajectory"]
    last = rows.duplicated(keys) & ~rows.duplicated(keys, keep="last")
    known = rows["user"].isin(train["user"]) & rows["venue_id"].isin(train["venue_id"])
    return last & known & (rows["part"] == "test")


def dataset(rows: pd.DataFrame) -> mc.Dataset:
    """A data set whose sequences are these rows, one for one."""
    options = mc.ReadOptions(clean=False, split="part")
    checkins = mc.read_checkins(rows.drop(columns=["trajectory", "target"]), options)
    data = mc.Dataset(checkins, by_place=True, split="part")
    if not np.array_equal(data.cells.ids[data.sequences.cell], rows["venue_id"]):
        raise mc.InputError("Some check-ins were dropped or reordered when they were read.")
    return data


def histories(
    rows: pd.DataFrame, whole: mc.Sequences
) -> dict[str, tuple[mc.Sequences, np.ndarray]]:
    """For each kind of history, its sequences and the targets' positions in them.

    A strict history is the person's training rows and the target's own trajectory. Each is a
    sequence of its own, under the person's id.
    """
    targets, trained = np.flatnonzero(rows["target"]), (rows["part"] == "train").to_numpy()
    trajectory = rows.groupby(["part", "trajectory"]).ngroup().to_numpy()
    kept = []
    for target in targets:
        earlier = np.arange(whole.first[target], target + 1)
        kept.append(earlier[trained[earlier] | (trajectory[earlier] == trajectory[target])])
    person = np.repeat(np.arange(len(kept)), [len(each) for each in kept])
    strict = replace(
        whole[np.concatenate(kept)],
        users=whole.users[whole.person[targets]],
        person=person,
        linked=np.diff(person, prepend=-1) == 0,
    )
    return {"strict": (strict, strict.latest), "all earlier rows": (whole, targets)}


def score(model: mc.Model, sequences: mc.Sequences, targets: np.ndarray, timed: bool) -> pd.Series:
    """The mean scores of the targets, among all the venues."""
    queries = mc.Queries.after(
        sequences, targets - 1, sequences.gap_s[targets] if timed else np.nan
    )
    truth, cells = sequences.cell[targets], model.domain.cells
    results = [
        pd.DataFrame(outcomes(block, np.arange(len(block)), truth[run], cells))
        for run, block in model.blocks(queries)
    ]
    return mean_scores(pd.concat(results, ignore_index=True))


def measure(rows: pd.DataFrame, n_seeds: int) -> pd.DataFrame:
    """A row for each fit, under each history, without the target's time and with it."""
    data = dataset(rows)
    fits = [("`fusion`, no training", Fit("fusion", data, {"max_steps": 0}))]
    fits += [("`fusion`", Fit("fusion", data.variant(seed=n))) for n in range(n_seeds)]
    return pd.DataFrame(
        {"Model": name, "History": history, "Time": time}
        | dict(score(fit.model(), sequences, targets, time == "known"))
        for history, (sequences, targets) in histories(rows, data.sequences).items()
        for time in ("unknown", "known")
        for name, fit in fits
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--seeds", type=int, default=N_SEEDS, help="how many fits to average")
    parser.add_argument("--page", type=Path, default=pages.DOCS / "results.md")
    given = parser.parse_args(arguments)
    if len(given.files) not in (1, len(PARTS)):
        parser.error("Give one file, or GETNext's three.")

    rows = read_rows(given.files)
    scores, labels = measure(rows, given.seeds), ["Model", "History", "Time"]
    print(f"{rows['target'].sum():,} targets\n{scores[[*labels, *METRICS, 'nll']].to_string()}")
    means = scores.groupby(labels, sort=False, as_index=False).mean()
    table = pd.concat([pd.DataFrame(PUBLISHED), means], ignore_index=True)
    figures = table[list(METRICS)].map("{:.3f}".format, na_action="ignore").rename(columns=METRICS)
    pages.publish(given.page, "getnext", table[labels].join(figures))


if __name__ == "__main__":
    main()
