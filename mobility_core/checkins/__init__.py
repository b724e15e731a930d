"""Read any mobility file or DataFrame into one validated table, and report the dropped rows."""

from mobility_core.checkins.errors import AmbiguousError, Answer, ColumnError, DateOrderError
from mobility_core.checkins.ledger import Dropped
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.reader import read_checkins
from mobility_core.checkins.sources.union import Preview
from mobility_core.checkins.table import CheckIns
from mobility_core.checkins.zones import read_zones

__all__ = [
    "AmbiguousError",
    "Answer",
    "CheckIns",
    "ColumnError",
    "DateOrderError",
    "Dropped",
    "Preview",
    "ReadOptions",
    "read_checkins",
    "read_zones",
]
