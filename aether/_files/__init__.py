"""Tables in files, as people save them."""

from aether._files.lists import read_list
from aether._files.options import CellType, ReadOptions
from aether._files.table import FileTable, read_table
from aether._files.writing import write_csv

__all__ = ["CellType", "FileTable", "ReadOptions", "read_list", "read_table", "write_csv"]
