"""The one reader and writer of users' tables."""

from corvet.tables.cells import is_missing, is_summary, name_key, quoted
from corvet.tables.headers import SUBJECTS
from corvet.tables.read import Table, has_columns, read_table
from corvet.tables.write import write_table

__all__ = [
    "SUBJECTS",
    "Table",
    "has_columns",
    "is_missing",
    "is_summary",
    "name_key",
    "quoted",
    "read_table",
    "write_table",
]
