"""Tables in files, as people save them."""

from aether._files.options import ReadOptions

__all__ = ["ReadOptions"]
