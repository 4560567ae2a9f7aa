"""Tables in files, as people save them."""

from aether._files.options import ReadOptions
from aether._files.table import Kind, Table, read_table
from aether._files.writing import write_csv

__all__ = ["Kind", "ReadOptions", "Table", "read_table", "write_csv"]
