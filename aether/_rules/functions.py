"""A loaded model, joined to the features that are written in Python."""

from __future__ import annotations

from itertools import chain
from typing import Any, TypeVar

import attrs

from aether._language.functions import bound, names_called
from aether._rules.model import Model
from aether.domains._functions import Functions, checked_functions, require_functions
from aether.domains._table import Table

M = TypeVar("M", bound=Model[Any, Any])


def with_functions(model: M, given: Functions | None) -> M:
    """An `InputError` names a feature that the rules use and that is not given."""
    functions, domain = checked_functions(given), model.domain
    if isinstance(domain, Table) and domain.computed:
        require_functions(set(domain.computed) & set(model.columns), functions)
        model = attrs.evolve(model, domain=domain._computing(functions))
    if not (names := names_called(chain.from_iterable(model._conjunctions))):
        return model
    require_functions(names, functions)
    rules = tuple(
        attrs.evolve(rule, conditions=tuple(bound(each, functions, domain) for each in rule.conditions))
        for rule in model.rules  # type: ignore[attr-defined]
    )
    return attrs.evolve(model, rules=rules)  # type: ignore[call-arg]
