"""The latent-factor paper's tables, with people held out."""

from dataclasses import replace

import numpy as np
import pandas as pd

import mobility_core as mc
from mobility_core.analysis.factors import latent
from mobility_core.dataset import Part
from mobility_core.evaluation import mean_nll, paired_difference
from mobility_core.workspace import Fit

SEEDS = (0, 1, 2)
BASELINE = "regularized-histogram"
MODELS = (
    "histogram",
    BASELINE,
    "latent",
    "symmetric-affinity",
    "affinity",
    "cluster",
    "cluster-independent",
)
# Total test NLL. The paper gives no counts of transitions, so only ratios can be compared.
FLICKR = dict(zip(MODELS, [5.27e5, 2.40e5, 2.23e5, None, 2.13e5, 2.08e5, 2.15e5], strict=True))
SHANGHAI = dict(zip(MODELS, [5.21e5, 2.84e5, None, None, 2.75e5, 2.36e5, 2.76e5], strict=True))


def nll_table(data: mc.Dataset, published: dict[str, float | None]) -> pd.DataFrame:
    splits = [replace(data, protocol="people", seed=seed) for seed in SEEDS]
    fits = {name: [Fit(name, split, _settings(name)) for split in splits] for name in MODELS}
    results = {name: [fit.results() for fit in each] for name, each in fits.items()}
    test = {name: _over_splits(each) for name, each in results.items()}
    rows = []
    for name, each in fits.items():
        train = _over_splits([mc.evaluate(fit.model(), fit.data, part=Part.TRAIN) for fit in each])
        against = paired_difference(pd.concat(results[name]), pd.concat(results["latent"]))
        theirs, their_baseline = published[name], published[BASELINE]
        rows.append(
            {
                "Model": f"`{name}`",
                "Parameters": f"{each[0].model().n_parameters:,}",
                "Train NLL": f"{train:.3f}",
                "Test NLL": f"{test[name]:.3f}",
                "Difference from `latent` (95%)": f"{against.low:+.3f} to {against.high:+.3f}",
                "Ratio": f"{test[name] / test[BASELINE]:.3f}",
                "Published ratio": theirs and their_baseline and f"{theirs / their_baseline:.3f}",
            }
        )
    return pd.DataFrame(rows)


def same_country_table(data: mc.Dataset) -> pd.DataFrame:
    """Of the 100 strongest and weakest affinities with 10 transitions, how many are domestic."""
    factors = latent(mc.fit("affinity", data, per_source=False)).factors
    pairs = mc.analysis.observed_moves(data).query("transitions >= 10")
    origin, destination = pairs["origin"].to_numpy(), pairs["destination"].to_numpy()
    strongest_first = np.argsort(-(factors.u[origin] * factors.v[destination]).sum(axis=1))
    country = data.cells.to_frame()["country"].to_numpy()
    domestic = (country[origin] == country[destination])[strongest_first]
    n = min(100, len(pairs) // 2)
    shares = [domestic[:n].mean(), domestic[-n:].mean(), domestic.mean()]
    return pd.DataFrame(
        {
            "Pairs": [f"The {n} strongest", f"The {n} weakest", f"All {len(pairs)}"],
            "In one country": [f"{share:.0%}" for share in shares],
            "Published (Flickr)": ["91%", "14%", None],
        }
    )


def _settings(name: str) -> dict[str, bool]:
    """The paper's own models, without our terms for each source."""
    return {"per_source": False} if mc.MODELS[name].family == "latent" else {}


def _over_splits(results: list[pd.DataFrame]) -> float:
    return float(np.mean([mean_nll(each) for each in results]))
