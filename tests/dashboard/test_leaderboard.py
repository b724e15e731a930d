"""Models, Scores."""

import numpy as np
import pandas as pd

from mobility_core.workspace import Job, Status
from tests.dashboard.driving import findings, labelled, new_tab, upload


def scores(app, town_file):
    upload(app, town_file.read_bytes())
    address = {"compare": "scores", "model-a": "gravity", "model-b": "markov", "scored": "stay"}
    return new_tab(**address).switch_page("views/compare.py")


def test_no_winner_is_named_until_a_and_b_are_scored(app, town_file, monkeypatch):
    tab, status = scores(app, town_file), Job.status
    with monkeypatch.context() as patch:
        patch.setattr(
            Job,
            "status",
            lambda job: Status("cancelled") if job.fit.name == "markov" else status(job),
        )
        assert (findings(tab.run()), len(tab.dataframe), len(tab.exception)) == ([], 0, 0)
    assert "predicts best" in findings(tab.run())[0]


def test_a_and_b_can_be_scored_alone(app, town_file):
    tab = scores(app, town_file).run()
    assert set(tab.dataframe[-1].value["model"]) == {"gravity", "markov", "stay"}
    tab.multiselect(key="scored").set_value([]).run()
    assert set(tab.dataframe[-1].value["model"]) == {"gravity", "markov"}


def test_a_column_of_the_file_can_say_what_is_held_out(app, town_file):
    rows = pd.read_csv(town_file)
    rows["part"] = np.repeat(["train", "val", "test"], [30, 7, 3])[rows.groupby("user").cumcount()]
    upload(app, rows.to_csv(index=False).encode())
    column = labelled(app.selectbox, "Split, such as train or test")
    column.set_value(column.options.index("part"))
    labelled(app.button, "Read again").click().run()
    app.switch_page("views/compare.py").run().segmented_control(key="compare").set_value("scores")
    [caption] = [each.value for each in app.run().caption if "held out" in each.value]
    assert "validation are used only to choose the models' settings. That leaves 90 " in caption
