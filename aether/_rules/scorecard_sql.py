"""A scorecard as one SQL expression: for its label, a total of points or a probability."""

from __future__ import annotations

from typing import Generic, get_args

from aether._errors import InputError
from aether._language.operations.record import LONGEST_CHAIN, sql_chain
from aether._rules.model import Y
from aether._rules.point_sum import Output, PointSum
from aether._rules.sql import SqlTranslator
from aether._rules.sql_dialects import spelling_of
from aether.domains._base import X

_LARGEST_EXPONENT = 700  # beyond it, EXP is an error in some engines


class _Writer(Generic[X, Y]):
    def __init__(self, card: PointSum[X, Y], translator: SqlTranslator) -> None:
        self._card, self._spelling = card, spelling_of(translator.dialect)
        self._tests = [translator.all_of(rule.conditions) for rule in card.rules]
        is_sqlite = translator.dialect == "sqlite"
        self._greatest, self._least = ("MAX", "MIN") if is_sqlite else ("GREATEST", "LEAST")

    def total(self, place: int, start: int = 0) -> str:
        pairs = zip(self._tests, (rule.points[place] for rule in self._card.rules), strict=True)
        terms = [f"CASE WHEN {test} THEN {points} ELSE 0 END\n " for test, points in pairs if points]
        return f"({sql_chain('+', [*terms, str(start)] if start or not terms else terms).rstrip()})"

    def _most(self, terms: list[str]) -> str:
        if len(terms) > LONGEST_CHAIN:  # SQLite limits the arguments of a function
            terms = [self._most(terms[: len(terms) // 2]), self._most(terms[len(terms) // 2 :])]
        return terms[0] if len(terms) == 1 else f"{self._greatest}({', '.join(terms)})"

    def label(self) -> str:
        card, labels = self._card, self._spelling.values(self._card.labels)
        if card.is_binary:
            event, other = card.scored[0], next(label for label in card.labels if label not in card.scored)
            test = f"{self.total(0)} >= {card.threshold}"
            return f"CASE WHEN {test}\n  THEN {labels[event]} ELSE {labels[other]}\nEND"
        scores = [self.total(place, start) for place, start in enumerate(card.head_starts)]
        whens = [f"WHEN {score} THEN {labels[y]}" for score, y in zip(scores, card.labels, strict=True)]
        return "\n".join([f"CASE {self._most(scores)}", *whens, "END"])

    def _logit(self, label: object) -> str:
        card, number = self._card, self._spelling.number
        if label not in card.scored:
            return "0"
        place = card.scored.index(label)
        total = self._spelling.as_double(self.total(place))
        return f"{number(card.unit)} * ({total} + {number(card.offsets[place])})"

    def probability(self, label: object) -> str:
        own = self._logit(label)
        leads = [f"{self._logit(other)} - {own}" for other in self._card.labels if other != label]
        bounded = [
            f"{self._greatest}(-{_LARGEST_EXPONENT}, {self._least}({_LARGEST_EXPONENT}, {lead}))"
            for lead in leads
        ]
        odds = sql_chain("+", ["1", *(f"EXP({lead})" for lead in bounded)])
        return f"{self._spelling.as_double('1')} / ({odds})"


def to_sql(card: PointSum[X, Y], translator: SqlTranslator, output: Output, label: object) -> str:
    if output not in get_args(Output):
        raise InputError(f"output is {output!r}; choose from {', '.join(get_args(Output))}")
    writer = _Writer(card, translator)
    if output == "label":
        return writer.label()
    label = card.scored[0] if label is ... and len(card.scored) == 1 else label
    choices = card.scored if output == "points" else card.labels
    if label not in choices:
        raise InputError(f"say whose {output} to give, with label= one of {list(choices)}")
    return writer.total(choices.index(label)) if output == "points" else writer.probability(label)
