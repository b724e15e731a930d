"""Which of a source's files, sheets or matrices to read."""

from mobility_core.checkins.errors import AmbiguousError, Answer
from mobility_core.checkins.ledger import some
from mobility_core.checkins.sources.unpacking import File
from mobility_core.errors import InputError


def chosen(tables: list[File], name: str) -> list[File]:
    matches = [each for each in tables if f"/{each.name}".lower().endswith(f"/{name.lower()}")]
    if not matches and " + " in name:
        return [table for each in name.split(" + ") for table in chosen(tables, each)]
    if not matches:
        found = some([table.name for table in tables])
        raise InputError(f"There is no file or sheet called '{name}'. Choose one of: {found}.")
    return matches


def ask_which(rivals: list[File], files: list[File], may_add: bool = True) -> None:
    """Ask which of several sheets or matrices to read, together with the other files."""
    if len(rivals) > 1:
        others = [file.name for file in files if file not in rivals]
        ways = {f"'{f.name.removeprefix(rivals[0].book + '/')}'": [f.name] for f in rivals}
        if may_add:
            ways["all of them together"] = [file.name for file in rivals]
        raise AmbiguousError(
            f"{rivals[0].book} holds several tables. Which is to be read?",
            [Answer(label, {"table": " + ".join(each + others)}) for label, each in ways.items()],
        )
