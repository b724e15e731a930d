"""Every command gives a result on odd data, or says what is missing."""

import json

import numpy as np
import pytest

import mobility_core as mc
from mobility_core.cli import main
from tests.making import quick_fit
from tests.odd import ODD_FILES

COMMANDS = [
    "inspect odd.csv --json",
    "fit odd.csv --model cluster --out model --json",
    "predict model odd.csv --json",
    "export model --out flows.csv --json",
    "export model --out flows.zip --json",
    "export model --out cells.geojson --json",
    "compare odd.csv --json",
    "compare odd.csv --protocol people",
    "report odd.csv --out report.html",
]
NO_MODEL = {"one row": "no transitions", "junk": "not a text", "counts": "each person's history"}


@pytest.mark.parametrize("name", ODD_FILES)
def test_every_command_answers_or_says_why_not(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "odd.csv").write_text(ODD_FILES[name])
    for command in COMMANDS:
        status, (out, err) = main(command.split()), capsys.readouterr()
        assert "RuntimeWarning" not in err
        assert "encountered in" not in err
        if command.startswith(("fit", "predict", "export")):
            assert status == 2 * (name in NO_MODEL), (command, err)
        if status:
            assert err.splitlines()[-1].startswith("mobility: ")
            assert not command.startswith("fit") or NO_MODEL[name] in err
        elif "--json" in command:
            assert json.loads(out)
        else:
            assert "nan" not in out


@pytest.mark.parametrize("name", [name for name in ODD_FILES if name not in NO_MODEL])
def test_every_model_gives_probabilities(name, tmp_path):
    (tmp_path / "odd.csv").write_text(ODD_FILES[name])
    data = mc.Dataset(mc.read_checkins(tmp_path / "odd.csv"))
    queries = mc.Queries.after(data.sequences, data.sequences.latest)
    for model in mc.MODELS:
        chances = np.exp(quick_fit(model, data).log_probabilities(queries))
        assert chances.sum(axis=1) == pytest.approx(1, abs=1e-4), model
