"""What makes a zone desirable, from the model `attributes`."""

import numpy as np
import pandas as pd

from mobility_core.dataset.declarations import about_no_one
from mobility_core.errors import InputError
from mobility_core.models import Model
from mobility_core.models.attributes.attributes import Attributes

# Columns that the Census and GIS programs add to every shape. They are held equal, but not listed.
GEOMETRY = r"a(land|water)\d*|shape_*(area|len\w*)|perimeter"


def attribute_effects(model: Model) -> pd.DataFrame:
    """A row per `attribute`: the `factor` on a zone's pull that goes with one `step` of it.

    The other attributes and the zone's location are held equal. `low` and `high` bound it, for all
    rows at once, with 95% confidence. `verdict` is "draws", "deters" or "no detectable effect".
    These are associations across zones, which need not be causes. The table is empty if there are
    too few zones to tell.
    """
    if not isinstance(model, Attributes):
        raise InputError("Only the model attributes says what makes a zone desirable.")
    columns = ["attribute", "step", "log_factor", "margin"]
    found = pd.DataFrame(getattr(model, "effects_", {}), columns=columns)
    found = found[~found["attribute"].astype("str").str.fullmatch(GEOMETRY, case=False)]
    effect, margin = (found[name].to_numpy(float) for name in columns[2:])
    verdict = np.select(
        [effect > margin, effect < -margin], ["draws", "deters"], "no detectable effect"
    )
    table = found[columns[:2]].assign(
        factor=np.exp(effect),
        low=np.exp(effect - margin),
        high=np.exp(effect + margin),
        verdict=verdict,
    )
    return about_no_one(table.iloc[np.argsort(-np.abs(effect) / margin)].reset_index(drop=True))
