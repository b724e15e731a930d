"""Whether simulated people tell who was in the input. Tables have a `user` and a `cell` a row."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

Pair = tuple[pd.Series, pd.Series]


def aucs(output: pd.DataFrame, members: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """For four guesses from the output alone, the chance that a member outranks a non-member."""
    inside, outside = (_guesses(output, each) for each in (members, others))
    return pd.Series({guess: _auc(inside[guess], outside[guess]) for guess in inside})


def informed_aucs(
    output: pd.DataFrame, members: pd.DataFrame, others: pd.DataFrame, reference: pd.DataFrame
) -> pd.Series:
    """The same for someone who also holds a `reference`: as many other real people of the city.

    They ask whether a person's places have more visitors, check-ins or residents in the output
    than in the reference. These tables have each person's `home` too.
    """

    def counts(people: pd.DataFrame, count: Callable[[pd.DataFrame], pd.Series], end: str) -> Pair:
        seen, usual = (people[end].map(count(each)).fillna(0) for each in (output, reference))
        return seen * count(reference).sum() / count(output).sum(), usual

    def guesses(people: pd.DataFrame) -> pd.DataFrame:
        visits, once = people.drop_duplicates(["user", "cell"]), people.drop_duplicates("user")
        seen, usual = counts(visits, _visitors, "cell")
        excess = ((seen - usual) / (seen + usual + 2)).groupby(visits["user"]).sum()
        variance = (1 / (usual + 1)).groupby(visits["user"]).sum()
        return pd.DataFrame(
            {
                "visitors": _log_ratio(seen, usual, 5).groupby(visits["user"]).mean(),
                "visitors, as a z-score": excess / np.sqrt(variance),
                "check-ins": _log_ratio(*counts(people, _checkins, "cell"), 30)
                .groupby(people["user"])
                .mean(),
                "residents": _log_ratio(*counts(once, _residents, "home"), 1).set_axis(
                    once["user"]
                ),
            }
        )

    inside, outside = guesses(members), guesses(others)
    return pd.Series({guess: _auc(inside[guess], outside[guess]) for guess in inside})


def pairs_matched(output: pd.DataFrame, people: pd.DataFrame) -> float:
    """The share of the people whose top two places, as home and work, some simulated one has."""
    return _top_two(people).isin(set(_top_two(output))).mean()


def _guesses(output: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    visits, visitors = people.drop_duplicates(["user", "cell"]), _visitors(output)
    seen = visits["cell"].map(visitors).fillna(0)
    rarity = np.log(output["user"].nunique() / visitors)

    def profiles(rows: pd.DataFrame) -> pd.DataFrame:
        counts = pd.crosstab(rows["user"], rows["cell"]).reindex(columns=rarity.index, fill_value=0)
        weights = np.log1p(counts) * rarity
        return weights.div(np.sqrt((weights**2).sum(axis=1)).clip(1e-9), axis=0)

    moves = _moves(people)
    return pd.DataFrame(
        {
            "likest simulated person": (profiles(people) @ profiles(output).T).max(axis=1),
            "places that appear": (seen > 0).groupby(visits["user"]).mean(),
            "visitors of their places": np.log1p(seen).groupby(visits["user"]).mean(),
            "moves that appear": moves.isin(set(_moves(output))).groupby(people["user"]).mean(),
        }
    )


def _visitors(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("cell")["user"].nunique()


def _checkins(rows: pd.DataFrame) -> pd.Series:
    return rows["cell"].value_counts()


def _residents(rows: pd.DataFrame) -> pd.Series:
    return rows.groupby("home")["user"].nunique()


def _log_ratio(seen: pd.Series, usual: pd.Series, prior: float) -> pd.Series:
    return np.log((seen + prior) / (usual + prior))


def _moves(rows: pd.DataFrame) -> pd.Series:
    return (rows.groupby("user")["cell"].shift() + " " + rows["cell"]).dropna()


def _top_two(rows: pd.DataFrame) -> pd.Series:
    top = rows.value_counts(["user", "cell"]).reset_index().groupby("user").head(2)
    return top.groupby("user")["cell"].agg(tuple)[lambda pairs: pairs.map(len) == 2]


def _auc(inside: pd.Series, outside: pd.Series) -> float:
    inside, outside = inside.dropna(), outside.dropna()
    return mannwhitneyu(inside, outside).statistic / (len(inside) * len(outside))
