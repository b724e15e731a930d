"""Writes time shares: where the real residents of each place spend their time."""

from pathlib import Path

from mobility_core.analysis import time_shares
from mobility_core.dataset import Dataset
from mobility_core.dataset.declarations import shareable
from mobility_core.dataset.flows import FEW
from mobility_core.errors import InputError
from mobility_core.exports.spreadsheets import to_csv
from mobility_core.models import Model
from mobility_core.storage import atomic_write

TIME_SHARES = "time-shares"
SUMMARY = "where each place's residents spend their time"


def counted_shares(data: Dataset, everything: bool, draws: int) -> tuple[bytes, list[str]]:
    """The table of `time_shares` as CSV, and notes on what its figures are."""
    whole = time_shares(data, draws, data.seed)
    notes = [
        "These shares are counted from the real people. A person stays where they checked in "
        "until they next do, and lives where they spend most nights."
    ]
    if everything:
        return to_csv(whole), [*notes, "Nothing was withheld, so a row may single someone out."]
    if (table := shareable(whole, data)).empty:
        raise InputError(
            f"Every place is home to {FEW}, so time shares would give them away. Use larger "
            "cells, or ask for everything."
        )
    shown, counted = (each.drop_duplicates("home")["residents"].sum() for each in (table, whole))
    if shown < counted:
        notes.append(
            f"{counted - shown:,} of the {counted:,} people are left out, because they live in "
            f"places that are home to {FEW}."
        )
    pooled = table[~table["destination"].isin(data.cells.ids)]
    if len(pooled):
        notes.append(
            f"{pooled['share'] @ pooled['residents'] / shown:.1%} of the time could single "
            f"someone out, and has the destination '{pooled['destination'].iloc[0]}'."
        )
    return to_csv(table), notes


def export_time_shares(
    source: Dataset | Model, path: Path, after: str | None, everything: bool, draws: int
) -> list[str]:
    if path.suffix.lower() != ".csv":
        raise InputError(f"Cannot write {path.name}. The name of time shares must end in .csv.")
    if not isinstance(source, Dataset):
        raise InputError("A model holds no people whose time can be counted. Export the data.")
    if after is not None:
        raise InputError("Time shares are of whole histories, with no time between check-ins.")
    content, notes = counted_shares(source, everything, draws)
    with atomic_write(path) as partial:
        partial.write_bytes(content)
    return notes
