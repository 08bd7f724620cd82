"""The one CSV reader and writer. It takes files as people and spreadsheets really save them."""

from mpiaco.tables.cells import Column, fold, is_number, quoted, telling, tidy
from mpiaco.tables.sheets import Row, Sheet, Table, csv_line, read_table, write_table

__all__ = [
    "Column",
    "Row",
    "Sheet",
    "Table",
    "csv_line",
    "fold",
    "is_number",
    "quoted",
    "read_table",
    "telling",
    "tidy",
    "write_table",
]
