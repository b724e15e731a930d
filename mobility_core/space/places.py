"""The world's towns and districts, from a bundled extract of GeoNames, and a search over them."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

PLACES_FILE = Path(__file__).parent / "data" / "places.parquet"
STEPS_PER_DEGREE = 10_000  # positions are stored as integers, which compress far better
MISPLACED = {"Shinagawa": (35.62, 139.737)}  # GeoNames has this ward of Tokyo on another island

# Letters that Unicode does not split into a base and an accent, and marks that people leave out.
_PLAIN = str.maketrans(
    dict(zip("łøđðħı", "loddhi", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys("'`.\u2018\u2019\u02bb\u02bc", "")
    | dict.fromkeys(map(chr, range(0x300, 0x370)), "")
)
_WORD = re.compile(r"[^\W_]+")
_LONGEST_QUERY_WORDS = 12


@cache
def gazetteer() -> pd.DataFrame:
    """Every known place, biggest first. The table is shared, so do not change it.

    Columns: `name`; `region` (the state or province in the United States, Canada and Australia,
    else empty); `country`; `lat`; `lon`; `population` (0 if unknown); and `has_districts`, true
    of a big city whose centre is also covered by smaller named places.
    """
    columns = ["name", "region", "country", "lat", "lon", "population", "has_districts"]
    places = pd.read_parquet(PLACES_FILE, columns=columns)
    places[["lat", "lon"]] /= STEPS_PER_DEGREE
    for name, position in MISPLACED.items():
        places.loc[places["name"] == name, ["lat", "lon"]] = position
    return places


def search_places(text: str, limit: int = 8) -> pd.DataFrame:
    """Places called `text`, best first, as `label`, `name`, `lat`, `lon` and `population`.

    Case, accents and punctuation are ignored, the last word may be unfinished, and a state or a
    country may follow the name: "munchen", "San Fran", "Paris, TX", "london canada".
    """
    matches = (_best_first(name, areas) for name, areas in _interpretations(text))
    rows = next((rows for rows in matches if len(rows)), pd.RangeIndex(0))
    found = gazetteer().loc[rows]
    region = (", " + found["region"]).where(found["region"] != "", "")
    found = found.assign(label=found["name"] + region + ", " + found["country"])
    found = found.drop_duplicates("label").head(limit).reset_index(drop=True)
    return found[["label", "name", "lat", "lon", "population"]]


def fold(text: str) -> str:
    """The form in which names are compared: lower-case words without accents."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)))


def _interpretations(text: str) -> Iterator[tuple[str, list[str]]]:
    """Ways to read the text as a name and then words for the area around it, likeliest first."""
    name, comma, area = text.partition(",")
    if comma and fold(name):
        yield fold(name), fold(area).split()[:_LONGEST_QUERY_WORDS]
    words = fold(text).split()[:_LONGEST_QUERY_WORDS]
    for split in range(len(words), 0, -1):
        yield " ".join(words[:split]), words[split:]


def _best_first(name: str, areas: list[str]) -> pd.Index:
    spellings = _spellings()
    matches = spellings[spellings["text"].str.contains(f" {name}", regex=False)]
    for word in areas:
        matches = matches[matches["areas"].str.contains(f" {word}", regex=False)]
    whole, start = matches["text"] == f" {name}", matches["text"].str.startswith(f" {name}")
    # The score is log10(population) plus bonuses. So Paris, TX beats a district whose name only
    # starts with Paris, and Köln, whose alias is Cologne, beats the village of Cologne in Italy.
    score = matches["log_population"] + 1.5 * whole + start - matches["is_alias"]
    # Aliases are many and obscure, so they count only if they match in full.
    score = score[whole | ~matches["is_alias"]]
    return score.sort_values(ascending=False, kind="stable").index.unique()


@cache
def _spellings() -> pd.DataFrame:
    """A row per way to write a place, indexed by its row in the gazetteer.

    Texts begin with a space, so that a plain search for " york" finds the starts of words.
    """
    stored = pd.read_parquet(PLACES_FILE, columns=["name", "aliases", "areas", "population"])
    names = stored["name"].str.lower()
    unusual = names.str.contains("[^a-z ]")  # folding only these makes the first search quick
    names[unusual] = [fold(name) for name in stored["name"][unusual].tolist()]
    aliases = stored["aliases"].dropna().str.split("|").explode().astype("str")
    text = pd.concat([names, aliases])
    places = stored.loc[text.index]
    return pd.DataFrame(
        {
            "text": " " + text,
            "areas": " " + places["areas"],
            "log_population": np.log10(places["population"] + 100),
            "is_alias": np.arange(len(text)) >= len(names),
        }
    )
