"""Former names, until the sampling loops are one."""

from aether._search.errors import Errors as Objective
from aether._search.objective import Watcher

__all__ = ["Objective", "Watcher"]
