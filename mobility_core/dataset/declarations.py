"""How an answer declares what may be shared of it.

Only the function that makes a table knows who is behind each row, so it attaches the rule. The
rule is an attribute of that one object, and not among its `attrs`, which pandas would pass on to
every table derived from it. So a table that was sorted, filtered or joined is undeclared.
"""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from mobility_core.dataset.dataset import Dataset
from mobility_core.errors import InputError

PERSONAL = "This table describes single people."
UNDECLARED = (
    "This table cannot be protected, because it does not record which people its rows come from. "
    "Pass the table exactly as `analysis` returned it, and sort, filter or join it afterwards."
)

# Given the data, it makes the table that may leave. Or it is the reason why none may.
Rule = Callable[[Dataset], pd.DataFrame] | str


class Declaration(NamedTuple):
    rule: Rule
    as_made: pd.DataFrame  # to notice changes made in place


def declare(table: pd.DataFrame, rule: Rule) -> pd.DataFrame:
    """Attach a rule to a table that the caller has just made, and return that table.

    A `memoized` answer's rule must not refer to the memo's owner, or that is never freed.
    """
    vars(table)["_declaration"] = Declaration(rule, table.copy(deep=False))
    return table


def about_no_one(table: pd.DataFrame) -> pd.DataFrame:
    """Declare a table that may leave whole, such as one of scores."""
    return declare(table, lambda _: table.copy())


def derived(change: Callable[..., pd.DataFrame], *tables: pd.DataFrame) -> pd.DataFrame:
    """`change(*tables)`, whose shared form is the same change of their shared forms."""
    rules = [rule_of(table) for table in tables]
    refusal = next((rule for rule in rules if isinstance(rule, str)), None)
    return declare(
        change(*tables),
        refusal or (lambda data: change(*(shareable(table, data) for table in tables))),
    )


def rule_of(table: pd.DataFrame) -> Rule:
    declaration = vars(table).get("_declaration")
    return declaration.rule if declaration and declaration.as_made.equals(table) else UNDECLARED


def shareable(table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """An answer about `data`, as far as it may be shared.

    Whatever rests on fewer than five people is left out, blank, or pooled in a last row. A figure's
    two heaviest travellers count as the third, or as typical ones. Raises `InputError` for a table
    about single people, and for any that is not just as it was returned.
    """
    if isinstance(rule := rule_of(table), str):
        raise InputError(f"{rule} It cannot be made safe to share.")
    return rule(data)
