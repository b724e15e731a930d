"""Files to tables of text.

`unpacking` finds the tables in what the user gave, a module per format loads one table, and
`union` makes one of those that have the same columns.
"""

from mobility_core.checkins.sources.union import (
    Preview,
    Source,
    load_tables,
    open_table,
    other_columns,
)

__all__ = ["Preview", "Source", "load_tables", "open_table", "other_columns"]
