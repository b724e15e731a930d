"""Finding a cell by the name of a place."""

from mobility_core.errors import InputError
from mobility_core.space.cells import Cells
from mobility_core.space.places import fold, search_places
from mobility_core.space.sphere import distance_km


def find_cell(cells: Cells, name: str) -> int:
    """The cell with that name or id, or else the one at the best-known such place in the data."""
    table, wanted = cells.to_frame(), fold(name)
    for column in ("place", "cell"):
        if (exact := table[column].isin([name, name.strip()])).any():
            return int(exact.idxmax())
    names = table["place"].map(fold)
    if (alike := names == wanted).any():
        return int(alike.idxmax())

    places = search_places(name, limit=200)
    lat, lon = places["lat"].to_numpy(), places["lon"].to_numpy()
    nearest = cells.snap(lat, lon)
    away_km = distance_km(lat, lon, cells.lat[nearest], cells.lon[nearest])
    if (close := away_km < cells.size_km + 2).any():
        return int(nearest[close.argmax()])
    if wanted and (partly := names.str.contains(wanted, regex=False)).any():
        return int(names[partly].str.len().idxmin())
    if len(places):
        raise InputError(f"Nobody in this data checked in near {places['label'][0]}.")
    raise InputError(f"No place is called '{name}'. Try a town or district, or click the map.")
