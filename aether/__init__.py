"""Checkable statements about a function that can only be observed.

Each name is imported when it is first used, so that a program pays only for the job that it does.
"""

from importlib import import_module
from typing import TYPE_CHECKING

# isort: off
if TYPE_CHECKING:
    from aether import domains as domains
    from aether._auditing.answers import Audit as Audit
    from aether._auditing.candidates import audit_candidates as audit_candidates
    from aether._auditing.clusters import audit_clusters as audit_clusters
    from aether._auditing.comparison import audit_columns as audit_columns
    from aether._auditing.links import audit_links as audit_links
    from aether._auditing.resolving.entry import resolve as resolve
    from aether._auditing.resolving.resolution import Resolution as Resolution
    from aether._discovery.comparing import compare as compare
    from aether._discovery.explanations import ExplainedRule as ExplainedRule
    from aether._discovery.entry import discover as discover, next_queries as next_queries
    from aether._discovery.journal import (
        load_observations as load_observations,
        save_observations as save_observations,
    )
    from aether._discovery.proving import prove as prove
    from aether._discovery.result import Discovery as Discovery
    from aether._auditing.entry import audit as audit
    from aether._auditing.in_engine.tables import audit_table as audit_table
    from aether._auditing.in_engine.result import TableAudit as TableAudit
    from aether._errors import (
        DomainError as DomainError,
        FormatError as FormatError,
        InputError as InputError,
        PremiseError as PremiseError,
    )
    from aether._evaluating.entry import evaluate as evaluate
    from aether._evaluating.evaluation import Evaluation as Evaluation
    from aether._learning.diagnosis import (
        Ceiling as Ceiling,
        Diagnosis as Diagnosis,
        ceiling as ceiling,
        diagnose as diagnose,
        occam_bound as occam_bound,
    )
    from aether._learning.learn import learn as learn, recompress as recompress, repair as repair
    from aether._learning.observations import (
        Contradiction as Contradiction,
        ObservationSet as ObservationSet,
        Tally as Tally,
        observe as observe,
        tally as tally,
    )
    from aether._learning.verify import Verification as Verification, verify as verify
    from aether._orbits.admissible import (
        admissible_collapsed_blocks as admissible_collapsed_blocks,
        admissible_distinct as admissible_distinct,
    )
    from aether._orbits.bounds import (
        admissible_error_bound as admissible_error_bound,
        admissible_precision_bound as admissible_precision_bound,
        certified_error_floor as certified_error_floor,
        certified_precision_bound as certified_precision_bound,
        join_recovery_bound as join_recovery_bound,
        orbit_error_bound as orbit_error_bound,
        pooling_recovery_bound as pooling_recovery_bound,
        recall_floor as recall_floor,
    )
    from aether._orbits.partition import Partition as Partition
    from aether._orbits.ratio import Ratio as Ratio
    from aether._programs.command import Command as Command
    from aether._proving.results import (
        Counterexample as Counterexample,
        Proved as Proved,
        Unproved as Unproved,
    )
    from aether._models.certificate import Certificate as Certificate
    from aether._rules.decision_list import Doubt as Doubt, Question as Question, Rule as Rule
    from aether._rules.point_sum import Explanation as Explanation, ScoreRule as ScoreRule
    from aether._models.scorecard import Scorecard as Scorecard
    from aether._tables.learning import learn_scorecard as learn_scorecard
    from aether._tables.learning import learn_table as learn_table
    from aether._tables.predict_table import predict_table as predict_table
    from aether._tables.refit import refit as refit
    from aether._language.conditions import Condition as Condition
    from aether._language.language import Language as Language
else:
    _NAMES = {
        "._auditing.answers": ["Audit"],
        "._auditing.candidates": ["audit_candidates"],
        "._auditing.clusters": ["audit_clusters"],
        "._auditing.comparison": ["audit_columns"],
        "._auditing.links": ["audit_links"],
        "._auditing.resolving.entry": ["resolve"],
        "._auditing.resolving.resolution": ["Resolution"],
        "._discovery.comparing": ["compare"],
        "._discovery.explanations": ["ExplainedRule"],
        "._discovery.entry": ["discover", "next_queries"],
        "._discovery.journal": ["load_observations", "save_observations"],
        "._discovery.proving": ["prove"],
        "._discovery.result": ["Discovery"],
        "._auditing.entry": ["audit"],
        "._auditing.in_engine.tables": ["audit_table"],
        "._auditing.in_engine.result": ["TableAudit"],
        "._errors": ["DomainError", "FormatError", "InputError", "PremiseError"],
        "._evaluating.entry": ["evaluate"],
        "._evaluating.evaluation": ["Evaluation"],
        "._learning.diagnosis": ["Ceiling", "Diagnosis", "ceiling", "diagnose", "occam_bound"],
        "._learning.learn": ["learn", "recompress", "repair"],
        "._learning.observations": ["Contradiction", "ObservationSet", "Tally", "observe", "tally"],
        "._learning.verify": ["Verification", "verify"],
        "._orbits.admissible": ["admissible_collapsed_blocks", "admissible_distinct"],
        "._orbits.bounds": [
            "admissible_error_bound",
            "admissible_precision_bound",
            "certified_error_floor",
            "certified_precision_bound",
            "join_recovery_bound",
            "orbit_error_bound",
            "pooling_recovery_bound",
            "recall_floor",
        ],
        "._orbits.partition": ["Partition"],
        "._orbits.ratio": ["Ratio"],
        "._programs.command": ["Command"],
        "._proving.results": ["Counterexample", "Proved", "Unproved"],
        "._models.certificate": ["Certificate"],
        "._rules.decision_list": ["Doubt", "Question", "Rule"],
        "._rules.point_sum": ["Explanation", "ScoreRule"],
        "._models.scorecard": ["Scorecard"],
        "._tables.learning": ["learn_scorecard", "learn_table"],
        "._tables.predict_table": ["predict_table"],
        "._tables.refit": ["refit"],
        "._language.conditions": ["Condition"],
        "._language.language": ["Language"],
    }
    _HOMES = {name: module for module, names in _NAMES.items() for name in names}
    __all__ = sorted([*_HOMES, "domains"])

    def __getattr__(name: str) -> object:
        if name in ("domains", "examples", "sklearn", "strategies"):
            return import_module(f".{name}", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module 'aether' has no attribute {name!r}")
        globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
