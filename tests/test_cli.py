import json
import subprocess
import sys

import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.cli import COMMANDS, main
from mobility_core.durations import parse_duration
from mobility_core.models import DEFAULT_MODEL, entry_of, load_model


@pytest.fixture
def run(capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_inspect_describes_a_file_and_saves_it_clean(run, town_file, tmp_path):
    summary = run("inspect", town_file, "--out", tmp_path / "clean.parquet")
    assert (summary["checkins"], summary["users"], summary["dropped"]) == (1200, 30, {})
    assert run("inspect", tmp_path / "clean.parquet") == summary


def test_compare_agrees_with_its_own_predictions(run, town_file, tmp_path):
    out = tmp_path / "out.parquet"
    report = run("compare", town_file, "--models", "markov,latent", "--predictions", out)
    rows = pd.read_parquet(out)
    assert list(rows)[:6] == ["model", "user", "time", "cell", "rank", "log_probability"]
    assert len(rows) == 2 * report["data"]["test_targets"] == 2 * 240
    for name, log_p in rows.groupby("model")["log_probability"].mean().items():
        assert report["models"][name]["nll"] == pytest.approx(-log_p)


def test_a_fitted_model_predicts_from_a_history(run, town_file, tmp_path):
    grid = ["--grid", "20x20", "--bounds", "-1,-10,39,-9"]
    run("fit", town_file, "--model", "cluster", "--out", tmp_path / "model", *grid)
    rows = run("predict", tmp_path / "model", town_file, "--top", 2, "--after", "2h")["predictions"]
    assert len(rows) == 60
    assert list(rows[0]) == ["user", "rank", "cell", "lat", "lon", "place", "probability"]
    assert rows[0]["probability"] >= rows[1]["probability"]


def test_every_command_says_which_rows_were_dropped(town_file, tmp_path, capsys):
    file, model = tmp_path / "town.csv", tmp_path / "model"
    rows = pd.read_csv(town_file)
    pd.concat([rows, rows.head(3), rows.head(2).assign(lat="?")]).to_csv(file, index=False)
    box = ["--grid", "3x3", "--bounds", "38,-9.15,39,-9"]
    outside = int((rows["lon"] < -9.15).sum() + (rows["lon"] > -9).sum())
    for command in (
        ["fit", file, "--out", model, *box],
        ["compare", file, "--models", "markov", *box],
        ["predict", model, file],
    ):
        assert main([*map(str, command), "--json"]) == 0
        out, err = capsys.readouterr()
        assert json.loads(out)["dropped"] == {"unreadable position": 2, "exact duplicate": 3}
        assert "Dropped 3 of 1,205 rows: exact duplicate (such as line 1202, 1203, 1204)" in err
        if command[0] != "predict":
            assert list(json.loads(out)["filtered"].values()) == [outside]
            assert f"Left out {outside} of 1,200 check-ins" in err
    assert entry_of(load_model(model)).name == DEFAULT_MODEL


@pytest.mark.parametrize(("command", "says"), [("inspect", "1,200"), ("compare", "240 targets")])
def test_plain_output_is_readable(command, says, town_file, capsys):
    assert main([command, str(town_file), "--cell-km", "2"]) == 0
    assert says in capsys.readouterr().out


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("inspect missing.csv", "missing.csv"),
        ("app missing.csv", "missing.csv"),
        ("inspect names.csv", "latitude and longitude"),
        ("inspect good.csv --out good.csv", "is the input file"),
        ("compare good.csv --models magic", "Use one of"),
        ("compare good.csv --protocol people", "at least five people"),
        ("fit good.csv --model latent --out nowhere/model", "folder that exists"),
        ("predict good.csv good.csv", "not a saved model"),
    ],
)
def test_bad_input_exits_with_its_cause(command, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names.csv").write_text("name,age\nAda,36\n")
    (tmp_path / "good.csv").write_text(
        "user,time,lat,lon\na,2024-01-01T10:00Z,48.85,2.35\na,2024-01-01T12:00Z,48.86,2.36\n"
    )
    assert main(command.split()) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert message in err


@pytest.mark.parametrize(
    ("text", "seconds"), [("2h", 7200), ("1H 30 min", 5400), ("1.5 days", 129600)]
)
def test_durations_are_read_as_typed(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["2", "-2h", "2 months", ""])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(ValueError, match="not a duration"):
        parse_duration(text)


def test_a_fit_to_a_horizon_exports_a_matrix_for_that_step_only(town_file, tmp_path, capsys):
    model, out = str(tmp_path / "model"), str(tmp_path / "m.csv")
    assert (
        main(["fit", str(town_file), "--model=latent", "--h3=6", "--horizon=1d", "--out", model])
        == 0
    )
    assert main(["export", model, "--after=24h", "--format=matrix", "--out", out]) == 0
    assert "where people are 1 d later" in capsys.readouterr().out
    assert pd.read_csv(out, index_col=0).sum(axis=1).to_numpy() == pytest.approx(1)
    assert main(["export", model, "--after=7d", "--out", out]) == 2


def test_fit_says_what_the_model_file_gives_away(town_file, tmp_path, capsys):
    trips = tmp_path / "trips.csv"
    there_and_back = "38.83,-9.3,38.78,-9.12\n38.78,-9.12,38.83,-9.3\n"
    trips.write_text("start_lat,start_lon,end_lat,end_lon\n" + there_and_back * 30)
    for file, has_ids in ((town_file, True), (trips, False)):
        assert main(["fit", str(file), "--model=markov", "--out", str(tmp_path / "model")]) == 0
        said = capsys.readouterr().err
        assert "such as one person's home" in said
        assert ("each trip is counted as one person" in said) != has_ids
    for command, out in (("report", "report.html"), ("regions", "regions.geojson")):
        assert main([command, str(trips), "--out", str(tmp_path / out)]) == 0
        assert "each trip is counted as one person" in capsys.readouterr().err
    assert main(["export", str(trips), "--out", str(tmp_path / "flows.csv")]) == 0
    assert "each trip is counted as one person" in capsys.readouterr().out


def test_telling_the_elapsed_time_helps_only_models_that_use_it(run, town_file):
    blind, told = (
        run("compare", town_file, "--models=markov,latent", f"--elapsed={each}")["models"]
        for each in ("unknown", "known")
    )
    assert told["markov"]["nll"] == blind["markov"]["nll"]
    assert told["latent"]["nll"] < blind["latent"]["nll"]
    assert told["latent"]["pooled"]["nll"]["low"] < told["latent"]["nll"]
    assert sum(group["targets"] for group in told["latent"]["by_kind"].values()) == 240


def test_predictions_line_up_and_send_no_codes_to_the_terminal(town_file, tmp_path, capsys):
    model, history = str(tmp_path / "model"), tmp_path / "history.csv"
    history.write_text("user,time,lat,lon\nZoë\x1b[2J,2024-01-01 10:00,38.72,-9.14\n", "utf-8")
    assert main(["fit", str(town_file), "--model=markov", "--out", model]) == 0
    capsys.readouterr()
    assert main(["predict", model, str(history), "--top=3"]) == 0
    header, *rows = capsys.readouterr().out.splitlines()
    assert header.split() == ["user", "rank", "cell", "lat", "lon", "place", "probability"]
    assert [(row.split()[:2], len(row)) for row in rows] == [
        (["Zoë?[2J", rank], len(header)) for rank in "123"
    ]


def test_help_and_version_import_no_engine():
    code = (
        "import sys, contextlib; from mobility_core.cli import main\n"
        "for option in ('--help', '--version'):\n"
        "    with contextlib.suppress(SystemExit): main([option])\n"
        "assert not {'numpy', 'pandas', 'duckdb'} & set(sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8")
    assert "Open the dashboard." in said
    assert said.endswith(f"mobility {mc.__version__}\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_commands_help_opens_with_one_line_of_usage(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    usage, blank, *_ = capsys.readouterr().out.splitlines()
    assert usage.startswith(f"usage: mobility {command} ")
    assert (usage.endswith(" [options]"), blank) == (True, "")


def test_running_out_of_memory_is_a_message(monkeypatch, capsys):
    monkeypatch.setattr("mobility_core.cli.workspace.run", lambda _: bytearray(2**62))
    assert main(["workspace"]) == 2
    assert "not enough memory" in capsys.readouterr().err
