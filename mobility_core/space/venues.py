"""Classify venues by name and category: private homes, kinds of landmark, and vague labels."""

import pandas as pd

VENUE_TYPES = {
    "lat": float,
    "lon": float,
    "people": float,
    "name": "str",
    "category": "str",
}
VENUE_COLUMNS = ["cell", *VENUE_TYPES]

_HOME = (
    r"\b(?:homes?|apartments?|apts?|condos?|condominiums?|flats?|housing|dorms?|dormitory|private)\b"
    r"|\br[eé]siden|(?:^|'s |’s |my |our |fraternity |sorority |town ?)house\b|(?:^my|^our) place"
    r"|\bdomicil|\bhogar\b|\bvivienda|\bzuhause|\bwohn|^casa$|^maison$|自宅|住宅|マンション|公寓"
)
_BUSINESS = r"\b(?:store|shop|depot|goods|improvement|funeral|inn)\b"
_VAGUE = r"^(?:other|general|misc|unknown)|^(?:building|neighbou?rhood|city|road|none)$|\d"
_KINDS = {
    "airport": r"airport|aeroport|aéroport|aeropuerto|flughafen|空港",
    "station": r"^station|train|rail|subway|metro|transit|bus station|bahnhof|gare|駅",
    "square": r"square|plaza|park\b",
    "stadium": r"stadium|arena",
}


def is_home(texts: pd.Series) -> pd.Series:
    """Whether each name or category may be a private home's. Doubtful ones count as homes."""
    words = _words(texts).str.lower()
    return words.str.contains(_HOME) & ~words.str.contains(_BUSINESS)


def category_labels(categories: pd.Series) -> pd.Series:
    """Labels such as "Train station". Homes, codes and vague categories become missing."""
    words = _words(categories)
    words = words.mask(is_home(words) | words.str.lower().str.contains(_VAGUE) | (words == ""))
    labels = {each: _sentence_case(each) for each in words.dropna().unique()}
    return words.map(labels).astype("str")


def is_of_kind(categories: pd.Series, kinds: pd.Series) -> pd.Series:
    """Whether each category agrees with the kind of landmark beside it."""
    words = categories.str.lower()
    agrees = {kind: (kinds == kind) & words.str.contains(each) for kind, each in _KINDS.items()}
    return pd.DataFrame(agrees).any(axis=1)


def _words(texts: pd.Series) -> pd.Series:
    return texts.astype("str").str.replace(r"[\s_]+", " ", regex=True).str.strip()


def _sentence_case(text: str) -> str:
    first, *others = text.split(" ")
    others = [word.lower() if word.istitle() else word for word in others]
    return " ".join([first[0].upper() + first[1:], *others])
