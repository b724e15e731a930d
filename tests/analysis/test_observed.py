import numpy as np
import pandas as pd

import mobility_core as mc


def test_the_top_flows_are_a_plain_count_by_name(town):
    rows = town.sequences
    names = town.cells.to_frame()["place"].to_numpy()[rows.cell]
    pairs = pd.DataFrame({"from": np.roll(names, 1), "to": names})[rows.linked]
    counted = pairs[pairs["from"] != pairs["to"]].value_counts()
    flows = mc.analysis.top_flows(town, 5).set_index(["origin_place", "destination_place"])
    assert flows["transitions"].tolist() == counted[flows.index].tolist() == counted[:5].tolist()


def test_no_guess_at_a_tie_opposes_the_counts(town):
    model = mc.MODELS["latent"].create().fit(town)
    model.baseline_ = dict(model.factors_)
    random, n_cells = np.random.default_rng(0), len(town.cells)
    model.factors_ |= {name: random.normal(0, 0.7, (n_cells, 2)) for name in "uv"}  # all wrong
    vars(model).pop("factors", None)
    busiest = int(town.domain.cell_counts.visitors.argmax())
    for way in ("from", "to"):
        guesses = mc.analysis.tie_guesses(model, town, busiest, way)
        surplus = guesses["transitions"] - guesses["expected"]
        assert 1 < guesses["fitted"].isna().sum() < n_cells
        assert (surplus[guesses["fitted"] > 0] > -0.5).all()
        assert (surplus[guesses["fitted"] < 0] < 0.5).all()
