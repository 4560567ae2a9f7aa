"""Checkable statements about a function that can only be observed."""

from aether import domains
from aether._auditing.answers import Audit
from aether._auditing.candidates import audit_candidates
from aether._auditing.clusters import audit_clusters
from aether._auditing.comparison import audit_columns
from aether._auditing.links import audit_links
from aether._discovery.entry import discover, next_queries
from aether._discovery.journal import load_observations, save_observations
from aether._discovery.result import Discovery
from aether._engines.entry import audit, audit_table
from aether._engines.result import TableAudit
from aether._engines.rules_entry import learn_table, predict_table
from aether._errors import DomainError, FormatError, InputError, PremiseError
from aether._learning.diagnosis import Ceiling, Diagnosis, ceiling, diagnose, occam_bound
from aether._learning.learn import learn, recompress, repair
from aether._learning.observations import Contradiction, ObservationSet, Tally, observe, tally
from aether._learning.verify import Verification, verify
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
from aether._rules.certificate import Certificate, Rule
from aether._rules.conditions import Condition
from aether._rules.language import Language

__all__ = [
    "Audit",
    "Ceiling",
    "Certificate",
    "Condition",
    "Contradiction",
    "Diagnosis",
    "Discovery",
    "DomainError",
    "FormatError",
    "InputError",
    "Language",
    "ObservationSet",
    "Partition",
    "PremiseError",
    "Ratio",
    "Rule",
    "TableAudit",
    "Tally",
    "Verification",
    "admissible_collapsed_blocks",
    "admissible_distinct",
    "admissible_error_bound",
    "admissible_precision_bound",
    "audit",
    "audit_candidates",
    "audit_clusters",
    "audit_columns",
    "audit_links",
    "audit_table",
    "ceiling",
    "certified_error_floor",
    "certified_precision_bound",
    "diagnose",
    "discover",
    "domains",
    "join_recovery_bound",
    "learn",
    "learn_table",
    "load_observations",
    "next_queries",
    "observe",
    "occam_bound",
    "orbit_error_bound",
    "pooling_recovery_bound",
    "predict_table",
    "recall_floor",
    "recompress",
    "repair",
    "save_observations",
    "tally",
    "verify",
]
