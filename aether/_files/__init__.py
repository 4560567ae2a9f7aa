"""Tables in files, as people save them."""

from aether._files.column import CellType
from aether._files.options import ReadOptions
from aether._files.table import FileTable, read_table
from aether._files.writing import write_csv

Table = FileTable  # former name

__all__ = ["CellType", "FileTable", "ReadOptions", "Table", "read_table", "write_csv"]
