"""The cities of the world simulation, and the invented preferences between their countries."""

import numpy as np
import pandas as pd

from mobility_core.space.grids import EqualAreaGrid
from mobility_core.space.localities import OVERCOUNTED
from mobility_core.space.places import gazetteer

# How many of its biggest cities each country contributes, by the language that it is given here.
COUNTRIES: dict[str | None, dict[str, int]] = {
    "English": {
        "United States": 38, "Canada": 7, "United Kingdom": 2, "Ireland": 1, "Australia": 7,
        "New Zealand": 3, "South Africa": 4, "Nigeria": 3, "Ghana": 1, "Kenya": 2, "India": 12,
        "Singapore": 1, "Philippines": 3, "Jamaica": 1, "Fiji": 1,
    },
    "French": {
        "France": 4, "Senegal": 1, "Ivory Coast": 1, "Cameroon": 1, "Madagascar": 1,
        "Reunion": 1, "Martinique": 1, "French Polynesia": 1, "Democratic Republic of the Congo": 1,
    },
    "Spanish": {
        "Spain": 6, "Mexico": 8, "Argentina": 4, "Colombia": 3, "Chile": 2, "Peru": 2, "Cuba": 1,
        "Ecuador": 1, "Panama": 1, "Costa Rica": 1, "Guatemala": 1, "Dominican Republic": 1,
    },
    "Portuguese": {"Brazil": 10, "Portugal": 2, "Angola": 1, "Mozambique": 1},
    "Arabic": {
        "Egypt": 2, "Morocco": 2, "Algeria": 1, "Tunisia": 1, "Saudi Arabia": 2,
        "United Arab Emirates": 1,
    },
    "Chinese": {"China": 14, "Taiwan": 1},
    "Russian": {"Russia": 7, "Kazakhstan": 2},
    None: {
        "Japan": 6, "South Korea": 2, "Italy": 4, "Turkey": 4, "Indonesia": 5, "Thailand": 2,
        "Vietnam": 3, "Malaysia": 1, "Pakistan": 2, "Poland": 2, "Ukraine": 2, "Sweden": 2,
        "Norway": 2, "Finland": 1, "Denmark": 1, "Iceland": 1, "Greece": 1, "Romania": 1,
        "Hungary": 1, "Ethiopia": 1, "Tanzania": 1, "Sri Lanka": 1, "Germany": 4,
    },
}  # fmt: skip
LANGUAGES = {country: language for language, group in COUNTRIES.items() for country in group}

# Factors on the odds of choosing a destination, from a traveller's home country. Ties go both ways.
OWN_COUNTRY = 6.0
SHARED_LANGUAGE = 3.0
TIES = {
    ("France", "Morocco"): 10.0,
    ("France", "Vietnam"): 10.0,
    ("Germany", "Turkey"): 10.0,
    ("Japan", "Brazil"): 10.0,
    ("Japan", "United States"): 4.0,
    ("France", "United Kingdom"): 0.2,
    ("United States", "Cuba"): 0.05,
}

# Factors on the residents and visitors that a city of its size would otherwise have.
EXTRA_RESIDENTS = {"Paris": 24.0, "Kansas City": 22.0, "Honolulu": 14.0, "Tokyo": 3.0}
EXTRA_APPEAL = {
    "Paris": 12.0, "Honolulu": 14.0, "Kansas City": 3.0, "Las Vegas": 4.0, "New York City": 3.0,
    "Rome": 4.0, "Barcelona": 4.0, "London": 2.0, "Bangkok": 3.0, "Reykjavík": 4.0,
}  # fmt: skip


def affinity(home: str, destination: str) -> float:
    """The planted preference of one country's residents for another country."""
    if home == destination:
        return OWN_COUNTRY
    shared = LANGUAGES[home] is not None and LANGUAGES[home] == LANGUAGES[destination]
    tie = TIES.get((home, destination)) or TIES.get((destination, home))
    return tie or (SHARED_LANGUAGE if shared else 1.0)


def cities() -> pd.DataFrame:
    """Gazetteer rows, one per 400 km cell, with relative numbers of `residents` and `appeal`."""
    places = gazetteer().query("population >= 20_000")
    places = places[~places["name"].isin(OVERCOUNTED)]
    cell = EqualAreaGrid(400).locate(places["lat"].to_numpy(), places["lon"].to_numpy())
    places = places[~pd.Index(cell).duplicated()]
    quota = places["country"].map({c: n for group in COUNTRIES.values() for c, n in group.items()})
    chosen = places[places.groupby("country").cumcount() < quota].reset_index(drop=True)
    size = np.cbrt(chosen["population"])
    return chosen.assign(
        residents=size * chosen["name"].map(EXTRA_RESIDENTS).fillna(1),
        appeal=size * chosen["name"].map(EXTRA_APPEAL).fillna(1),
    )
