"""The GETNext benchmark, on made-up files with the columns of GETNext's own."""

import pandas as pd
import pytest

from benchmarks import getnext

HEADER = (
    "user_id,POI_id,POI_catid,POI_catid_code,POI_catname,latitude,longitude,timezone,UTC_time,"
    "local_time,day_of_week,norm_in_day_time,trajectory_id,norm_day_shift,norm_relative_time"
)
# Each person's trajectories, a day apart. A letter is a venue, and only the test part has z.
TRAJECTORIES = {
    "train": {2: ["abc"] * 8, 10: ["def"] * 8},
    "val": {2: ["afc"], 10: ["def"]},
    "test": {2: ["aec", "abc", "abz", "a"], 10: ["def"], 7: ["abc"]},
}


@pytest.fixture
def files(tmp_path):
    for month, (part, people) in enumerate(TRAJECTORIES.items(), 5):
        lines = [HEADER]
        for user, trajectories in people.items():
            for day, venues in enumerate(trajectories, 1):
                for stop, venue in enumerate(venues):
                    utc = pd.Timestamp(2012, month, day, 12 + 3 * stop, tz="UTC")
                    local = utc.tz_localize(None) - pd.Timedelta(hours=4)
                    lines.append(
                        f"{user},{venue},4bf58,{stop},Kind {stop},{40 + ord(venue) / 200},-74,-240,"
                        f"{utc},{local},{local.weekday()},0.5,{user}_{month}{day},0,0.5"
                    )
        (tmp_path / f"NYC_{part}.csv").write_text("\n".join(lines))
    return [tmp_path / f"NYC_{part}.csv" for part in TRAJECTORIES]


def test_a_strict_history_is_the_training_rows_and_the_targets_own_trajectory(files):
    rows = getnext.read_rows(files)
    data = getnext.dataset(rows)
    spelled = {
        kind: ["".join(data.cells.ids[own.cell[own.first[n] : n + 1]]) for n in targets]
        for kind, (own, targets) in getnext.histories(rows, data.sequences).items()
    }
    assert spelled == {
        "strict": [9 * "def", 8 * "abc" + "aec", 9 * "abc"],
        "all earlier rows": [10 * "def", 8 * "abc" + "afcaec", 8 * "abc" + "afcaecabc"],
    }
    assert data.parts.tolist() == [getnext.PARTS.index(part) for part in rows["part"]]


def test_the_command_scores_both_histories_with_and_without_the_time(files, tmp_path):
    page = tmp_path / "results.md"
    page.touch()
    getnext.main([*map(str, files), "--seeds", "1", "--page", str(page)])
    for history in ("strict", "all earlier rows"):
        for time in ("known", "unknown"):
            assert f"| `fusion` | {history} | {time} | 1.000 |" in page.read_text()
