"""How `counts_75cc95a` was made: by the release at commit 75cc95a, from made-up counts.

    PYTHONPATH=OLD_CLONE python tests/released/store_counts.py tests/released/counts_75cc95a

Those files stand for what users have on their disks, so never make them again with later code.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import mobility_core as mc
from mobility_core.workspace import Fit, Upload

N_ZONES = 12


def sources():
    """The zones, and each kind of table between them with its options for reading and splitting."""
    random = np.random.default_rng(0)
    ids = np.array([f"Z{n:02}" for n in range(N_ZONES)])
    lat, lon = (random.uniform(-0.1, 0.1, (2, N_ZONES)) + np.array([[38.7], [-9.1]])).round(4)
    zones = {"zone": ids, "lat": lat, "lon": lon, "side": np.arange(N_ZONES) // 2}
    start, end = np.nonzero(random.random((N_ZONES, N_ZONES)) < 0.8)
    ends = pd.DataFrame({"origin": ids[start], "destination": ids[end]})
    counts = ends.assign(trips=random.integers(1, 200, len(ends)))
    hours = pd.Timestamp("2024-03-04") + pd.to_timedelta(random.integers(48, size=len(ends)), "h")
    places = {"o_lat": lat[start], "o_lon": lon[start], "d_lat": lat[end], "d_lon": lon[end]}
    survey = pd.DataFrame(places).assign(trip_weight=random.uniform(5, 50, len(ends)).round(2))
    return pd.DataFrame(zones), {
        "zoned": counts,
        "hourly": counts.assign(time=hours, end_time=hours + pd.Timedelta("1h")),
        "personal": counts.assign(person_id=random.integers(9, size=len(ends)), date=hours.date),
        "durations": counts.assign(trips=counts["trips"] / 8, duration_min=5 + start + end),
        "survey": survey,
    }


def store(out):
    out.mkdir()
    zones, tables = sources()
    zones.to_csv(out / "zones.csv", index=False)
    found = {}
    for name, rows in tables.items():
        rows.to_csv(source := out / f"{name}.csv", index=False)
        options = mc.ReadOptions(zones=out / "zones.csv" if "origin" in rows else None)
        table = mc.read_checkins(source, options)
        table.save(out / f"{name}.parquet")
        data = mc.Dataset(table, protocol="future")
        mc.save_model(model := mc.MODELS["gravity"].create().fit(data), out / f"{name}.npz")
        scores = mc.evaluation.summarise(model, mc.evaluation.evaluate(model, data))
        found[name] = {
            "shape": table.shape,
            "fingerprint": table.fingerprint,
            "tested": data.transitions(mc.dataset.Part.TEST).count.tolist(),
            "intervals": data.domain.intervals.labels,
            "scores": {key: scores[key] for key in ("nll", "recall@1", "error_km", "cpc")},
        }
    lines = [f"{json.dumps(name)}: {json.dumps(each)}" for name, each in found.items()]
    (out / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")

    text = tables["survey"].rename(columns={"trip_weight": "trips"}).round({"trips": 0})
    upload = Upload.store(home := out / "workspace", "od.csv", text.to_csv(index=False).encode())
    Fit("gravity", mc.Dataset(upload.read(upload.options)), home=home).model()
    for lock in home.rglob("lock"):
        lock.unlink()


if __name__ == "__main__":
    store(Path(sys.argv[1]).absolute())
