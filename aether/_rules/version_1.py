"""The migration from format version 1, which saved each condition's words beside it.

Expressions mean what they meant. Of the words, only the name of the feature is kept: the operator and the
constants come from the condition, even if the words said otherwise.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

import attrs

from aether._language.conditions import Condition
from aether._language.constructions.calendar import WEEK
from aether._language.features import Comparison, Feature, Flag
from aether._rules.saved_conditions import line
from aether.domains._base import Domain
from aether.domains._scalars import BOOLEAN

_SIGN = re.compile(r" (?:[<>]=?|!?=|(?:not )?in(?= \{)) ")
_NUMBER_LAST = re.compile(r" (?:[<>]=?|!?=) -?\d[\d.e+-]*$")


def _readings(derived: Feature, text: str, domain: Domain[object]) -> Iterator[Feature]:
    """The features that these words may speak of, the likeliest first."""
    expression = derived.expression
    yield derived
    if expression.identity.op == "slot" and text.startswith(f"{derived.name} "):
        return
    for sign in reversed(list(_SIGN.finditer(text))):
        left, right = text[: sign.start()], text[sign.end() :]
        if expression.op == "compare":
            yield Feature(f"{left} vs {right}", expression, Comparison(left, right))
        elif not isinstance(derived.scale, Flag):
            own = (domain.slots[slot].scalar for slot in islice(expression.slots(), 1))
            yield from (Feature(left, expression, scale) for scale in (derived.scale, *own, WEEK))
    if derived.scale == BOOLEAN:
        yield Feature(text.removeprefix("not "), expression, BOOLEAN)
    if expression.op not in ("slot", "compare") and not (_NUMBER_LAST.search(text) and text[:5] != "x is "):
        yield Feature(text, expression, Flag(f"not ({text})", text))
        yield Feature(f"not ({text})", expression, Flag(text, f"not ({text})"))


def migrated(condition: Condition, text: object, domain: Domain[object]) -> Condition:
    """`condition` has its derived name, and gets the one that `text` gave it."""
    readings = [
        attrs.evolve(condition, feature=feature, closed=closed)
        for feature in _readings(condition.feature, line(text), domain)
        for closed in (False, True)
    ]
    return next((reading for reading in readings if reading.text == text), condition)
