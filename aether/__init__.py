"""Checkable statements about a function that can only be observed."""

from aether._orbits.admissible import admissible_collapsed_blocks, admissible_distinct
from aether._orbits.bounds import (
    admissible_error_bound,
    admissible_precision_bound,
    certified_error_floor,
    certified_precision_bound,
    join_recovery_bound,
    orbit_error_bound,
    pooling_recovery_bound,
    recall_floor,
)
from aether._orbits.partition import Partition
from aether._orbits.ratio import Ratio

__all__ = [
    "Partition",
    "Ratio",
    "admissible_collapsed_blocks",
    "admissible_distinct",
    "admissible_error_bound",
    "admissible_precision_bound",
    "certified_error_floor",
    "certified_precision_bound",
    "join_recovery_bound",
    "orbit_error_bound",
    "pooling_recovery_bound",
    "recall_floor",
]
