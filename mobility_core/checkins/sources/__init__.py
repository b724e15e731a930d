"""Files to the table `raw`: a `line` number, and a text column per field (`c0`, `c1`, ...).

`unpacking` finds the tables in what the user gave, a module per format loads one table, and
`union` makes one of several.
"""

from mobility_core.checkins.sources.union import Preview, Source, load_raw

__all__ = ["Preview", "Source", "load_raw"]
