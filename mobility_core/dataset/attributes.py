"""Which of the zones' columns describe them, and so may be learned from."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats
from mobility_core.errors import InputError

# Numbers that name, place or group a zone, or say whether it is held out.
LABEL = re.compile(
    r"(^|[_ ])(id|fid|code|fips|zip|zipcode|postcode|name|no|number|index|key|lat|latitude|lon|lng"
    r"|longitude|x|y|held_?out|split|fold|test)\d*$"
    r"|^(region|state|county|district|borough|tract|zone|taz|puma|cbsa)(fp|ce|id|code)?\d*$"
    r"|(geo|object|location)id|^intpt|^unnamed|^column 1$",
    re.IGNORECASE,
)


def measures(attributes: pd.DataFrame, labels: Collection[str | None]) -> pd.DataFrame:
    """The numeric columns that vary, except `labels` and ids. Missing values get the median."""
    numbers = attributes.select_dtypes("number")
    kept = [name for name in numbers if name not in labels and not LABEL.search(name)]
    return numbers[kept].loc[:, numbers[kept].nunique() > 1].fillna(numbers.median())


def amount(attributes: pd.DataFrame, name: str) -> Floats:
    """The column `name`, which must be a number of 0 or more for every zone."""
    numbers = attributes.select_dtypes("number")
    usable = [each for each in numbers if (numbers[each] >= 0).all() and numbers[each].any()]
    if name not in usable:
        raise InputError(
            f"'{name}' must be a column of the zones with a number of 0 or more for each. "
            f"Those are: {', '.join(usable) or 'none'}."
        )
    return numbers[name].to_numpy(float)


def positive(values: Floats, small: float = 0.0) -> Floats:
    """Replace each 0, so that logs can be taken, by half the `small` quantile of the others."""
    return np.where(values > 0, values, np.quantile(values[values > 0], small) / 2)
