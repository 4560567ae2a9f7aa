"""Tables in files, as people save them."""

from aether._files.options import CellType, ReadOptions
from aether._files.table import FileTable, read_list, read_table

__all__ = ["CellType", "FileTable", "ReadOptions", "read_list", "read_table"]
