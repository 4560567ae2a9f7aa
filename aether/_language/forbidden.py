"""What `Language.forbid` keeps out of the rules.

Forbidding a condition keeps out its near-copies too, since the search would only take the next of them.
"""

from __future__ import annotations

import attrs

from aether._errors import InputError
from aether._language.conditions import Condition
from aether._language.expressions import Expression
from aether._language.features import Feature, span_of
from aether._language.language import Language
from aether._language.prices import is_unordered
from aether.domains._base import Domain
from aether.domains._paths import Path, path_text


@attrs.frozen
class Forbidden:
    slots: frozenset[int] = frozenset()
    pairs: frozenset[frozenset[int]] = frozenset()
    """Slots that no feature may combine."""
    expressions: frozenset[Expression] = frozenset()
    categories: frozenset[tuple[Expression, object]] = frozenset()

    def allows_feature(self, feature: Feature) -> bool:
        read = frozenset(feature.expression.slots())
        is_listed = read in self.pairs or feature.expression.identity in self.expressions
        return read.isdisjoint(self.slots) and not is_listed

    def allows(self, condition: Condition) -> bool:
        """Whether a test of an allowed feature names no forbidden category."""
        return self.categories.isdisjoint((condition.expression, code) for code in condition.constants)


NOTHING = Forbidden()


def _slots_under(name: str, domain: Domain[object]) -> set[int]:
    """Those of a column, or of a field and all its parts. `items.price` is that field of every member."""

    def is_under(path: Path) -> bool:
        return any(path_text(path[: end + 1]) == name for end in range(len(path)))

    paths = [
        (slot.path, tuple(step for step in slot.path if not isinstance(step, int))) for slot in domain.slots
    ]
    return {at for at, both in enumerate(paths) if any(map(is_under, both))}


def forbidden_by(language: Language, domain: Domain[object]) -> Forbidden:
    if not language.forbid:
        return NOTHING
    from aether._language.reading.conditions import ConditionParser

    parser = ConditionParser(domain, language, " ".join(language.forbid))
    slots, features, categories = set[int](), list[Feature](), set[tuple[Expression, object]]()
    for text in language.forbid:
        if named := _slots_under(text, domain):
            slots |= named
            continue
        try:
            found = parser.feature_or_condition(text)
        except InputError as error:
            raise InputError(f"forbid has {text!r}: {error}") from None
        if isinstance(found, Feature):
            features.append(found)
        elif is_unordered(found.feature.scale) and span_of(found.feature.scale)[1] > 1:
            categories.update((found.expression, code) for code in found.constants)
        else:
            features.append(found.feature)
    reads = (frozenset(feature.expression.slots()) for feature in features)
    return Forbidden(
        slots=frozenset(slots),
        pairs=frozenset(read for read in reads if len(read) == 2),
        expressions=frozenset(feature.expression.identity for feature in features),
        categories=frozenset(categories),
    )
