"""Read and write users' tables. Every table goes through this package."""

from corvet.io.tables.cells import is_missing, name_key, quoted, summaries
from corvet.io.tables.read import Table, has_columns, read_table
from corvet.io.tables.write import write_table

__all__ = [
    "Table",
    "has_columns",
    "is_missing",
    "name_key",
    "quoted",
    "read_table",
    "summaries",
    "write_table",
]
