"""Checkable statements about a function that can only be observed."""

from aether._auditing.answers import Audit, audit
from aether._auditing.candidates import audit_candidates
from aether._auditing.clusters import audit_clusters
from aether._auditing.comparison import audit_columns
from aether._auditing.links import audit_links
from aether._errors import InputError, PremiseError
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
    "Audit",
    "InputError",
    "Partition",
    "PremiseError",
    "Ratio",
    "admissible_collapsed_blocks",
    "admissible_distinct",
    "admissible_error_bound",
    "admissible_precision_bound",
    "audit",
    "audit_candidates",
    "audit_clusters",
    "audit_columns",
    "audit_links",
    "certified_error_floor",
    "certified_precision_bound",
    "join_recovery_bound",
    "orbit_error_bound",
    "pooling_recovery_bound",
    "recall_floor",
]
