"""Opens the check-ins, data set or model that a command's arguments name."""

import argparse
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mobility_core import CheckIns, Dataset, InputError, Model, ReadOptions, read_checkins
from mobility_core.checkins.zones import WARNINGS
from mobility_core.cli.output import note, progress_bar
from mobility_core.cli.running import run_code
from mobility_core.dataset import PROTOCOLS
from mobility_core.dataset.flows import NO_IDS
from mobility_core.models import lookup
from mobility_core.progress import Progress


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    return ReadOptions(**_fields_given(ReadOptions, arguments))


def read_files(
    arguments: argparse.Namespace,
    quiet: bool = False,
    read: Callable[[list[Path], ReadOptions, Progress], CheckIns] = read_checkins,
) -> CheckIns:
    """Read the input files. Unless `quiet`, tell the user which rows were dropped."""
    options = read_options(arguments)
    if "protocol" in arguments and not PROTOCOLS[arguments.protocol].cleaned:
        options = replace(options, clean=False)
    with progress_bar("Reading") as progress:
        checkins = read(arguments.file, options, progress)
    if not quiet:
        for entry in checkins.dropped:
            note(
                f"Dropped {entry.rows:,} of {checkins.rows_read:,} rows: {entry.reason} "
                f"(such as line {entry.examples})."
            )
        for text in checkins.notes:
            if text.startswith(WARNINGS):
                note(text)
    return checkins


def read_dataset(arguments: argparse.Namespace, quiet: bool = False) -> Dataset:
    """Read the input files into a data set. Unless `quiet`, tell the user what was left out."""
    checkins = read_files(arguments, quiet)
    data = Dataset(checkins, **_fields_given(Dataset, arguments))
    for text in arguments.rename or []:
        data = data.renamed(*_place_and_name(text, data))
    if not quiet:
        for reason, rows in data.removed().items():
            note(f"Left out {rows:,} of {checkins.n_checkins:,} {checkins.row_noun}: {reason}.")
    return data


def left_out(source: CheckIns | Dataset) -> dict[str, Any]:
    """The counts of rows that were read, dropped and filtered, for a command's JSON output."""
    if isinstance(source, Dataset):
        return left_out(source.checkins) | {"filtered": source.removed()}
    summary = source.summary()
    return {key: summary[key] for key in ("rows_read", "rows_kept", "dropped")}


def note_missing_ids(checkins: CheckIns) -> None:
    """Warn that privacy protection cannot count people in a file that has no ids for them."""
    if not checkins.has_people:
        note(NO_IDS)


def model_named(text: str) -> str | type[Model]:
    """The name of a built-in model, or the user's class if `text` is like `mine.py:Class`."""
    file, _, name = text.rpartition(":")
    if not file.endswith(".py"):
        return lookup(text).name
    if not isinstance(own := run_code(Path(file)).get(name), type):
        raise InputError(f"{file} defines no class called '{name}'.")
    return own


def _fields_given(settings: type, arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments that are fields of the dataclass `settings`."""
    names = {each.name for each in fields(settings)}
    return {name: value for name, value in vars(arguments).items() if name in names}


def _place_and_name(text: str, data: Dataset) -> tuple[str, str]:
    """Split PLACE=NAME. An id may itself contain "=", so the longest id that fits is taken."""
    if "=" not in text:
        raise InputError(f"--rename takes PLACE=NAME, and '{text}' has no '='.")
    ids = [each for each in data.cells.ids if text.startswith(f"{each}=")]
    place = max(ids, key=len, default=text.partition("=")[0])
    return place, text.removeprefix(f"{place}=")
