"""The features that one discovery keeps from fit to fit, where texts and trees make them slow to propose."""

from __future__ import annotations

from typing import Literal

import attrs

from aether._language.features import Priced
from aether._language.forbidden import forbidden_by
from aether._search.atoms import Features, choose_features
from aether._search.fitting import Fit
from aether._search.layout import lay_out
from aether._search.members import including, member_proposals
from aether._search.rows import Rows
from aether._search.rule_lists import Plan
from aether._search.task import Task
from aether._search.vocabulary import build_vocabulary

Renewal = Literal["none", "some", "all"]


@attrs.define(eq=False)
class KeptFeatures:
    """The value's own features, and for each kind of member its last proposals, the stalest kind first."""

    _own: Features | None = None
    _proposed: dict[int, list[Priced]] = attrs.Factory(dict)

    def _due(self, scopes: int, renewal: Renewal, plan: Plan) -> list[int]:
        """After a surprise, the kinds of member that the rules speak of and one other."""
        if renewal == "all" or len(self._proposed) < scopes:
            return list(range(scopes))
        used = {condition.expression.args[:1] for _, rule in plan for condition in rule}
        spoken = [
            scope
            for scope, proposed in self._proposed.items()
            if any(feature.expression.args[:1] in used for _, feature in proposed)
        ]
        others = [scope for scope in self._proposed if scope not in spoken]
        return spoken + others[:1] if renewal == "some" else []

    def fit(self, task: Task, rows: Rows, renewal: Renewal, plan: Plan) -> Fit:
        breadth = task.breadth(rows)
        if self._own is None or renewal != "none":
            self._own = choose_features(task.domain, task.language, breadth, rows)
        for scope in self._due(len(self._own.quantified), renewal, plan):
            self._proposed.pop(scope, None)
            self._proposed[scope] = member_proposals(
                *self._own.quantified[scope], task.language, rows, breadth
            )
        features = including(self._own, (each for proposed in self._proposed.values() for each in proposed))
        layout, forbidden = lay_out(rows, len(task.labels)), forbidden_by(task.language, task.domain)
        vocabulary = build_vocabulary(features.without(forbidden), rows, layout, breadth)
        return Fit(task, rows, layout, vocabulary, task.objective(rows))
