"""Keeping the tables in a page of the docs up to date."""

import re
from pathlib import Path

import pandas as pd

DOCS = Path(__file__).parent.parent / "docs"


def markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), *table.fillna("").to_numpy().tolist()]
    header, *lines = ("| " + " | ".join(map(str, row)) + " |" for row in rows)
    return "\n".join([header, "|---" * table.shape[1] + "|", *lines])


def publish(page: Path, name: str, table: pd.DataFrame) -> None:
    """Print the table, and put it between the page's `<!-- name -->` and `<!-- end -->`."""
    text = markdown(table)
    print(f"\n{name}\n{text}", flush=True)
    block = re.compile(f"(<!-- {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    old = page.read_text(encoding="utf-8")
    new, found = block.subn(lambda match: f"{match[1]}{text}\n{match[2]}", old)
    page.write_text(new if found else f"{old}\n<!-- {name} -->\n{text}\n<!-- end -->\n", "utf-8")
