"""Whether simulated people tell who was in the input. Tables have a `user` and a `cell` a row."""

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu


def aucs(output: pd.DataFrame, members: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """For four guesses from the output alone, the chance that a member outranks a non-member."""
    inside, outside = (_guesses(output, each) for each in (members, others))
    return pd.Series({guess: _auc(inside[guess], outside[guess]) for guess in inside})


def informed_auc(
    output: pd.DataFrame, members: pd.DataFrame, others: pd.DataFrame, reference: pd.DataFrame
) -> float:
    """The same for someone who also holds a `reference`: as many other real people of the city.

    They ask whether a person's places have more visitors in the output than in the reference.
    """

    def guess(people: pd.DataFrame) -> pd.Series:
        visits = people.drop_duplicates(["user", "cell"])
        seen, usual = (
            visits["cell"].map(_visitors(each)).fillna(0) for each in (output, reference)
        )
        scale = _visitors(reference).sum() / _visitors(output).sum()
        return np.log((seen * scale + 5) / (usual + 5)).groupby(visits["user"]).mean()

    return _auc(guess(members), guess(others))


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


def _moves(rows: pd.DataFrame) -> pd.Series:
    return (rows.groupby("user")["cell"].shift() + " " + rows["cell"]).dropna()


def _top_two(rows: pd.DataFrame) -> pd.Series:
    top = rows.value_counts(["user", "cell"]).reset_index().groupby("user").head(2)
    return top.groupby("user")["cell"].agg(tuple)[lambda pairs: pairs.map(len) == 2]


def _auc(inside: pd.Series, outside: pd.Series) -> float:
    inside, outside = inside.dropna(), outside.dropna()
    return mannwhitneyu(inside, outside).statistic / (len(inside) * len(outside))
