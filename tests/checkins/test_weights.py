"""A survey's weight is not a count of people. survey.csv is made up."""

from pathlib import Path

import pandas as pd
import pytest

from mobility_core.checkins import CheckIns, ColumnError, ReadOptions, read_checkins

SURVEY = pd.read_csv(Path(__file__).with_name("cases") / "survey.csv")
PAIRS = SURVEY[["origin_lat", "origin_lng", "dest_lat", "dest_lng"]]
WEIGHTS, PEOPLE = SURVEY["trip_weight"], SURVEY["person_id"]


def trips(checkins):
    return checkins.to_frame().query("linked")["weight"].sum()


@pytest.mark.parametrize("options", [{}, {"weight": "trip_weight"}, {"count": "trip_weight"}])
def test_a_survey_gives_weighted_trips_by_its_respondents(options):
    checkins = read_checkins(SURVEY, ReadOptions(**options))
    assert (checkins.shape, checkins.weighted, checkins.n_users) == ("trips", True, 3)
    assert trips(checkins) == 1900
    assert CheckIns.load(checkins.path).weighted


@pytest.mark.parametrize(
    ("columns", "role"),
    [
        ({"expansion_factor": WEIGHTS}, "weight"),
        ({"weight": WEIGHTS + 0.5}, "weight"),
        ({"weight": ["250.5"] + ["30"] * (len(PAIRS) - 1)}, "weight"),  # mostly whole numbers
        ({"person_id": PEOPLE, "weight": WEIGHTS}, "weight"),
        ({"person_id": PEOPLE, "value": WEIGHTS + 0.25}, "weight"),
        ({"weight": WEIGHTS}, "count"),  # the edges of a network
        ({"flow": WEIGHTS + 0.5}, "count"),  # modelled flows
        ({"person_id": PEOPLE, "trips": "1,200"}, "count"),
    ],
)
def test_a_weight_is_told_from_a_count(columns, role):
    checkins = read_checkins(PAIRS.assign(**columns))
    assert checkins.columns[role] == list(columns)[-1]
    assert (checkins.weighted, checkins.shape == "counts") == (role == "weight", role == "count")


def test_a_bare_weight_beside_histories_is_asked_about():
    table = SURVEY.rename(columns={"trip_weight": "weight"})
    with pytest.raises(ColumnError, match="could be a survey's weight"):
        read_checkins(table)
    assert "weight" not in read_checkins(table, ReadOptions(weight="")).to_frame()
    with pytest.raises(ColumnError, match="not both"):
        read_checkins(table, ReadOptions(weight="weight", count="travelers_total"))


def test_the_same_numbers_as_weights_and_as_counts_share_no_fit():
    table = PAIRS.assign(x=WEIGHTS)
    weighed, counted = (read_checkins(table, ReadOptions(**{r: "x"})) for r in ("weight", "count"))
    assert weighed.total == counted.total
    assert weighed.fingerprint != counted.fingerprint


def test_check_ins_carry_a_chosen_weight(read):
    rows = [f"a,2024-01-01 1{n}:00,48.85,2.3{n},{w}" for n, w in enumerate([2.5, 0, 4, ""])]
    checkins = read("\n".join(["user,time,lat,lon,w", *rows]), weight="w")
    assert (checkins.shape, checkins.weighted) == ("check-ins", True)
    assert checkins.to_frame()["weight"].tolist() == [2.5, 4]
    assert checkins.summary()["dropped"] == {"weight that is not a positive number": 2}
