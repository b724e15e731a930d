"""The features of a GIS file, as zones or as rows."""

import pandas as pd

from mobility_core.checkins.errors import AmbiguousError, Answer
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.sources.text import CODE_PAGES
from mobility_core.space.zone_files import ZoneSource, read_geometries


def read_features(source: ZoneSource, options: ReadOptions) -> pd.DataFrame | None:
    """As `read_geometries`, but asks for the encoding of a shapefile that states none."""
    try:
        return read_geometries(source, options.crs, options.encoding)
    except UnicodeDecodeError as error:
        readings = {name: error.object.decode(name, "replace") for name in CODE_PAGES}
        raise AmbiguousError(
            "The shapefile has no .cpg file to say how its text is encoded. Which text is right?",
            [
                Answer(f"{CODE_PAGES[name]}: '{text[:40]}'", {"encoding": name})
                for name, text in readings.items()
                if "\ufffd" not in text
            ],
        ) from error
