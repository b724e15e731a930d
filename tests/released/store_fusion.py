"""How `fusion_75cc95a` was made: by commit 75cc95a, from the check-ins in `format_1`.

    PYTHONPATH=OLD_CLONE python tests/released/store_fusion.py tests/released/fusion_75cc95a

Those files stand for what users have on their disks, so never make them again with later code.
"""

import json
import sys
from pathlib import Path

import answers

import mobility_core as mc

if __name__ == "__main__":
    (out := Path(sys.argv[1])).mkdir()
    town = mc.CheckIns.load(Path(__file__).with_name("format_1") / "checkins.parquet")
    rows = town.to_frame()[["user", "time", "lat", "lon"]]
    rows["category"] = [("bar", "cafe", "gym")[int(lat * 1000) % 3] for lat in rows["lat"]]
    data = mc.Dataset(mc.read_checkins(rows), cell_km=3)
    mc.save_model(mc.MODELS["fusion"].create(max_steps=20).fit(data), path := out / "fusion.npz")
    (out / "answers.json").write_text(json.dumps(answers.of_model(mc.load_model(path), town)))
