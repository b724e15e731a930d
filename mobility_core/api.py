"""The short way from a data set to fitted and compared models. Fits are cached on disk."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from mobility_core.dataset import Dataset
from mobility_core.evaluation import summarise
from mobility_core.models import Model
from mobility_core.progress import Progress, silent
from mobility_core.workspace import Fit


def fit(name: str, data: Dataset, progress: Progress = silent, **settings: Any) -> Model:
    """The model called `name`, fitted on `data`. `settings` are fields of the model's class."""
    return Fit(name, data, settings).model(progress)


def compare(names: Iterable[str], data: Dataset, progress: Progress = silent) -> pd.DataFrame:
    """Held-out scores, a row per model. If `data` holds nothing out, the future is held out."""
    if data.protocol == "all":
        data = replace(data, protocol="future")
    return scores([Fit(name, data) for name in names], progress)


def scores(fits: Iterable[Fit], progress: Progress = silent) -> pd.DataFrame:
    rows = {}
    for each in fits:
        results = each.results(progress)
        rows[each.name] = summarise(each.model(), results)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
