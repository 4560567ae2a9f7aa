"""The form in which rules are shown: restated, unless that is much longer."""

from __future__ import annotations

from contextlib import suppress

import attrs

from aether._language.language import Language
from aether._language.points import names_a_point
from aether._models.certificate import Certificate
from aether._proving.results import Undecided
from aether._rules.model import Y
from aether.domains._base import X
from aether.domains._scalars.opaque import has_opaque

_GROWTH, _SPARE_CONDITIONS = 1.4, 4
_LEAD = 3  # rules that stand alone already keep their default unless it is the exception
_SECONDS = 30.0  # a backstop: the rounds are counted, so that results repeat


def as_a_person_would(
    rules: Certificate[X, Y], language: Language, default: object = ...
) -> Certificate[X, Y]:
    """Rules with exceptions, or over text and trees, stay as they are."""
    has_exceptions = any(names_a_point(rules.domain, rule.conditions) for rule in rules.rules)
    if has_exceptions or has_opaque(rules.domain) or not rules.rules:
        return rules
    from aether._proving.restating import Wish, length_of, restated  # z3 is slow to import

    wish = Wish(_SECONDS, _GROWTH * length_of(rules) + _SPARE_CONDITIONS, default, without=language.without)
    with suppress(Undecided):
        return restated(rules, attrs.evolve(wish, lead=_LEAD) if rules.independent else wish)
    return rules
