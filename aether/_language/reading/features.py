"""The feature that some words name: one that a family lists, or else one that a template builds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import get_args

import attrs

from aether._errors import InputError
from aether._language import prices
from aether._language.conditions import Condition
from aether._language.constructions.quantifiers import Quantified, Quantifier
from aether._language.describing import applied, constant
from aether._language.expressions import node
from aether._language.features import CODED, Comparison, Endless, Family, Feature, Flag
from aether._language.operations.record import Operation
from aether._language.reading.pricing import spelt_price
from aether._language.reading.templates import ARGUMENTS, PARAMETER, Template, Wording, wordings
from aether._language.reading.values import read_code, read_list, read_literal, read_number, unquoted
from aether.domains._scalars import BOOLEAN

_MOST_LISTED = 60_000  # features in all; one that is left out is built from its operations
_FEWEST_A_FAMILY = 200
_MOST_ATTEMPTS = 20_000
_DEEPEST = 40

_ANY_TEST = Condition(Feature(PARAMETER, node("slot"), Flag("", PARAMETER)), ">", (0,), 0.0)


class TooIntricate(Exception):
    """Reading one condition has taken more steps than any that the language prints."""


@attrs.frozen
class Phrase:
    """A feature with its price. Words for a flag also say whether it `holds`."""

    price: float
    feature: Feature
    holds: bool | None = None


def is_bracketed(text: str) -> bool:
    return text.startswith("(") and text.endswith(")")


class Lexicon:
    """`read_tests` reads the conditions inside a quantifier of a family."""

    def __init__(
        self,
        families: Sequence[tuple[float, Family]],
        read_tests: Callable[[Quantified, str], list[Condition]],
    ) -> None:
        self._read_tests = read_tests
        self._listed: dict[str | tuple[str, str], Phrase] = {}
        self._built: dict[str, Phrase | None] = {}
        self._quantifiers = [
            (family_price, family, quantifier, Template.of(words), holds)
            for family_price, family in families
            if isinstance(family, Quantified)
            for quantifier in get_args(Quantifier)
            for words, holds in _words_of(family.feature(quantifier, [_ANY_TEST])[1])
        ]
        self._endless = [(price, family) for price, family in families if isinstance(family, Endless)]
        self._subjects = {family.subject.name: family.subject for _, family in self._endless}
        self._attempts = self._depth = 0
        self._errors: list[InputError] = []
        most = max(_MOST_LISTED // max(len(families), 1), _FEWEST_A_FAMILY)
        for family_price, family in families:
            is_plain = family.kind in ("values", "named")
            for price, feature in islice(family.members(), None if is_plain else most):
                if is_plain:
                    for each in prices.with_missing_flag(family_price, price, feature):
                        self.add(*each)
                else:
                    self.add(family_price + price, feature)

    @property
    def names(self) -> Iterable[str]:
        return (name for name in (*self._subjects, *self._listed) if isinstance(name, str))

    def add(self, price: float, feature: Feature) -> None:
        """The first feature of a name keeps it."""
        if isinstance(feature.scale, Comparison):
            self._listed.setdefault((feature.scale.left, feature.scale.right), Phrase(price, feature))
        else:
            for words, holds in _words_of(feature):
                self._listed.setdefault(words, Phrase(price, feature, holds))

    def begin(self) -> None:
        """Allow the steps for one more condition."""
        self._attempts = self._depth = 0
        self._errors.clear()

    def listed(self, words: str | tuple[str, str]) -> Phrase | None:
        """A feature of a family by its name, or a comparison by those of its two sides."""
        return self._listed.get(words)

    def take_errors(self) -> list[InputError]:
        """Why the tests inside a quantifier could not be read."""
        errors, self._errors = self._errors, []
        return errors

    def phrase(self, text: str) -> Phrase | None:
        if text in self._listed:
            return self._listed[text]
        if text not in self._built:
            self._spend()
            self._depth += 1
            self._built[text] = next(self._readings(text), None)
            self._depth -= 1
        return self._built[text]

    def _spend(self) -> None:
        self._attempts += 1
        if self._attempts > _MOST_ATTEMPTS or self._depth > _DEEPEST:
            raise TooIntricate

    def _readings(self, text: str) -> Iterator[Phrase]:
        if (name := unquoted(text)) in self._listed:
            yield self._listed[str(name)]
        if (number := read_number(text)) is not None and abs(number) < 1e300:
            yield Phrase(spelt_price(text), constant(number))
        if is_bracketed(text) and (inner := self.phrase(text[1:-1].strip())):
            yield inner
        yield from self.quantified(text)
        for wording in wordings():
            for filling in wording.template.fillings(text):
                self._spend()
                if (feature := self._applied(wording, filling)) is not None:
                    holds = not wording.is_denial if isinstance(feature.scale, Flag) else None
                    yield Phrase(self.price(feature, text), feature, holds)

    def price(self, feature: Feature, text: str) -> float:
        """What a family asks for a feature that was built from `text`, or else the price of the words."""
        listed = self._listed.get(feature.name)
        if listed is not None and listed.feature.expression == feature.expression:
            return listed.price
        offered = ((price, family.price(feature.expression)) for price, family in self._endless)
        return next((price + own for price, own in offered if own is not None), spelt_price(text))

    def quantified(self, text: str) -> Iterator[Phrase]:
        for family_price, family, quantifier, template, holds in self._quantifiers:
            for filling in template.fillings(text):
                try:
                    price, feature = family.feature(quantifier, self._read_tests(family, filling[PARAMETER]))
                except InputError as error:
                    self._errors.append(error)
                else:
                    yield Phrase(family_price + price, feature, holds)

    def _argument(self, text: str) -> Feature:
        if subject := self._subjects.get(text) or self._subjects.get(str(unquoted(text))):
            return subject
        phrase = self.phrase(text)
        if phrase is None or phrase.holds is False:
            raise InputError(text)
        return phrase.feature

    def _applied(self, wording: Wording, filling: dict[str, str]) -> Feature | None:
        operation, texts = wording.operation, [filling[hole] for hole in ARGUMENTS if hole in filling]
        try:
            if operation.arity is not None:
                args = list(map(self._argument, texts))
            elif texts[-1].startswith("{") and texts[-1].endswith("}"):
                args = [*map(self._argument, texts[:-1]), *read_list(texts[-1][1:-1], ",", self._argument)]
            else:
                return None
            if not _suits(operation, args):
                return None
            k = _parameter(operation, args, filling[PARAMETER]) if operation.parameter else 0
            feature = applied(operation.name, *args, k=k)
        except InputError:
            return None
        # In `a - b + c`, the words would have had brackets if `b + c` were an argument.
        pairs = zip(args, texts, strict=False) if operation.binds else ()
        is_regrouped = any(_needs_brackets(feature, arg) and not is_bracketed(text) for arg, text in pairs)
        return None if is_regrouped else feature


def _needs_brackets(feature: Feature, arg: Feature) -> bool:
    bracketed = f"({arg.name})"
    return " " in arg.name and (feature.name.startswith(bracketed) or feature.name.endswith(f" {bracketed}"))


def _words_of(feature: Feature) -> list[tuple[str, bool | None]]:
    scale = feature.scale
    return [(scale.more, True), (scale.zero, False)] if isinstance(scale, Flag) else [(feature.name, None)]


def _suits(operation: Operation, args: Sequence[Feature]) -> bool:
    """Codes would allow more, such as a sum of towns, than has a meaning."""
    if not operation.accepts(args):
        return False
    unordered = [arg.scale for arg in args if prices.is_unordered(arg.scale) and arg.scale != BOOLEAN]
    if unordered and operation.takes == CODED and not (operation.arity is None and operation.parameter):
        return False
    return not unordered or all(arg.scale == unordered[0] for arg in args)


def _parameter(operation: Operation, args: Sequence[Feature], text: str) -> object:
    """The value that the operation would spell this way, or else any that `text` can stand for."""
    assert operation.parameter is not None
    candidates = [read_literal(text), unquoted(text)]
    with suppress(InputError):
        candidates.insert(0, read_code(args[0].scale, text))
    fitting = list(filter(operation.parameter, [operation.read(text)] if operation.read else candidates))
    if not fitting:
        raise InputError(text)
    return next((k for k in fitting if operation.spell(args, k) == text), fitting[0])
