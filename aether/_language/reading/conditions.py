"""A condition, or several joined by `and`, read from their words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import cast

from aether._errors import InputError
from aether._language.conditions import CUTS, Condition, Operator, condition
from aether._language.constructions.quantifiers import Quantified
from aether._language.constructions.relations import type_of
from aether._language.describing import applied
from aether._language.features import Comparison, Each, Family, Feature, Flag, is_ordered, is_zero_or_one
from aether._language.language import Language, families, member_families
from aether._language.points import point_condition
from aether._language.prices import is_short
from aether._language.reading.features import Lexicon, Phrase, TooIntricate, is_bracketed
from aether._language.reading.points import read_value
from aether._language.reading.pricing import price_of_condition, price_of_test, spelt_price
from aether._language.reading.values import nearest, quoted, read_code, read_list
from aether.domains._base import Domain, encode
from aether.domains._scalars import BOOLEAN, Interval
from aether.domains._table import is_inferred

_OPERATOR = re.compile(r"<=|>=|!=|==?|<|>| not in | in ")
_MIRRORED: dict[Operator, Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
# The test of a comparison's -1, 0 or 1 that each relation is.
_AS_TEST: dict[Operator, tuple[Operator, list[int]]] = {
    "<": ("<=", [-1]),
    "<=": ("<=", [0]),
    ">=": (">", [-1]),
    ">": (">", [0]),
    "=": ("=", [0]),
    "!=": ("!=", [0]),
}
_POINT = "x is "


class ConditionParser:
    """Reads conditions on one domain. The `known` ones are read as themselves, and lend their features.

    `text` is all that will be read, so that a wide table lists the pairs of the columns that it names.
    """

    def __init__(
        self, domain: Domain[object], language: Language, text: str, known: Iterable[Condition] = ()
    ) -> None:
        self._domain, self._language, self._text = domain, language, text
        self._known = {each.text: each for each in known}
        self._inner: dict[int, ConditionParser] = {}

    def _families(self) -> Sequence[tuple[float, Family]]:
        is_named = [float(slot.name in self._text) for slot in self._domain.slots]
        return families(self._domain, self._language, is_named, words=self._text)

    @cached_property
    def lexicon(self) -> Lexicon:
        lexicon = Lexicon(self._families(), self._tests_inside)
        for known in self._known.values():
            test = price_of_test(known.feature.scale, known.operator, known.constants)
            lexicon.add(max(known.bits - (test or 0), 0), known.feature)
        return lexicon

    def _tests_inside(self, family: Quantified, text: str) -> list[Condition]:
        if id(family) not in self._inner:
            self._inner[id(family)] = _MemberParser(family, self._language, self._text)
        return read_list(text, " and ", self._inner[id(family)]._one)

    def conjunction(self, text: str) -> list[Condition]:
        """Outside brackets, the tests of a quantifier run to the end."""
        try:
            if " and " in text and (whole := self._as_quantifier(text)):
                return [whole]
            return list(dict.fromkeys(read_list(text, " and ", self._one)))
        except TooIntricate:
            raise InputError(f"{quoted(text)} is too intricate to read; write simpler conditions") from None

    def feature_or_condition(self, text: str) -> Feature | Condition:
        with suppress(TooIntricate):
            self.lexicon.begin()
            if phrase := self.lexicon.phrase(text):
                return phrase.feature
        first, *others = self.conjunction(text)
        if others:
            raise InputError("it is several conditions; give each by itself")
        return first

    def _as_quantifier(self, text: str) -> Condition | None:
        if text in self._known:
            return self._known[text]
        if all(part in self._known for part in text.split(" and ")):
            return None
        phrase = next(self.lexicon.quantified(text), None)
        return None if phrase is None or phrase.holds is None else self._flag(phrase, text)

    def _one(self, text: str) -> Condition:
        if text in self._known:
            return self._known[text]
        self.lexicon.begin()
        errors: list[InputError] = []
        bare = text
        for _ in range(2):
            if found := next(self._readings(bare, errors), None):
                return found
            if not is_bracketed(bare):
                break
            bare = bare[1:-1].strip()
            if bare in self._known:
                return self._known[bare]
        if " or " in text:
            raise InputError(f"{quoted(text)} has an `or`; write one rule for each side of it")
        raise errors[0] if errors else self._unknown(text)

    def _unknown(self, text: str) -> InputError:
        name = _OPERATOR.split(text)[0].strip()
        if self.lexicon.phrase(name):
            return InputError(f"{quoted(text)} is not a condition; compare it with a value")
        return InputError(f"nothing is called {quoted(name)}; {nearest(name, self.lexicon.names)}")

    def _readings(self, text: str, errors: list[InputError]) -> Iterator[Condition]:
        """The likeliest first. A reading that is nearly right adds to the `errors`."""
        lexicon = self.lexicon
        if (phrase := lexicon.listed(text)) and phrase.holds is not None:
            yield self._flag(phrase, text)
        for name, code in ((text, 1), (text.removeprefix("not ").strip(), 0)):
            if (phrase := lexicon.listed(name)) and phrase.feature.scale == BOOLEAN:
                yield self._test(phrase, "=", [code], text)
            elif phrase and is_zero_or_one(phrase.feature):
                yield self._test(phrase, ">=" if code else "<=", [code], text)
        for sign in _OPERATOR.finditer(text):
            operator = cast(Operator, sign[0].strip().replace("==", "="))
            try:
                yield from self._compared(text[: sign.start()].strip(), operator, text[sign.end() :].strip())
            except InputError as error:
                errors.append(error)
        if (phrase := lexicon.phrase(text)) and phrase.holds is not None:
            yield self._flag(phrase, text)
        errors[:0] = lexicon.take_errors()
        try:
            yield from self._point(text)
        except InputError as error:
            errors.append(error)

    def _point(self, text: str) -> Iterator[Condition]:
        if text.startswith(_POINT):
            value = read_value(self._domain, text.removeprefix(_POINT))
            yield point_condition(self._domain, encode(self._domain, [value]))

    def _compared(self, left: str, operator: Operator, right: str) -> Iterator[Condition]:
        text = f"{left} {operator} {right}"
        subject = self.lexicon.phrase(left)
        if subject is None or isinstance(subject.feature.scale, Flag | Comparison | Each):
            yield from self._related(left, operator, right)
            return
        feature = subject.feature
        try:
            constants = self._constants(feature, operator, right)
        except InputError:
            yield from self._related(left, operator, right)
            raise
        yield self._test(subject, operator, constants, text)

    def _constants(self, feature: Feature, operator: Operator, text: str) -> list[float | str]:
        if operator in CUTS and not is_ordered(feature.scale):
            raise InputError(f"{feature.name} has no order; test it with =, != or in {{...}}")
        if not operator.endswith("in"):
            return [read_code(feature.scale, text)]
        if not (text.startswith("{") and text.endswith("}")):
            raise InputError(f"{quoted(text)} is not a set such as {{a, b}}")
        return sorted(set(read_list(text[1:-1], ",", lambda item: read_code(feature.scale, item))))

    def _related(self, left: str, operator: Operator, right: str) -> Iterator[Condition]:
        """Two features, compared with each other."""
        if operator not in _MIRRORED:
            return
        text, lexicon = f"{left} {operator} {right}", self.lexicon
        if phrase := lexicon.listed((left, right)):
            yield self._test(phrase, *_AS_TEST[operator], text)
        if phrase := lexicon.listed((right, left)):
            yield self._test(phrase, *_AS_TEST[_MIRRORED[operator]], text)
        a, b = lexicon.phrase(left), lexicon.phrase(right)
        if a and b and is_ordered(a.feature.scale) and type_of(a.feature.scale) == type_of(b.feature.scale):
            compared = applied("compare", a.feature, b.feature)
            yield self._test(Phrase(lexicon.price(compared, text), compared), *_AS_TEST[operator], text)

    def _flag(self, phrase: Phrase, text: str) -> Condition:
        return self._test(phrase, ">" if phrase.holds else "<=", [0], text)

    def _test(self, phrase: Phrase, operator: Operator, constants: Sequence[object], text: str) -> Condition:
        feature, closed = phrase.feature, not is_inferred(self._domain)
        if closed and operator == "=" and isinstance(feature.scale, Interval) and not is_short(feature.scale):
            # A cut at the end of a long scale is printed as an equality.
            lo, hi = feature.scale.span
            operator = "<=" if constants[0] == lo else ">=" if constants[0] == hi else "="
        price = price_of_condition(phrase.price, feature.scale, operator, constants)
        bits = spelt_price(text) if price is None else price
        return condition(feature, operator, constants, bits, short=False, closed=closed)


class _MemberParser(ConditionParser):
    """For the tests inside a quantifier."""

    def __init__(self, family: Quantified, language: Language, text: str) -> None:
        super().__init__(family.scope.element, language, text)
        self._family = family

    def _families(self) -> Sequence[tuple[float, Family]]:
        return member_families(self._family, self._language, words=self._text)

    def _point(self, text: str) -> Iterator[Condition]:
        return iter(())
