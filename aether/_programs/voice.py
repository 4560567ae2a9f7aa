"""How inputs and conditions are put to the reader: as Python values, or as a command's own options."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import attrs
import numpy as np

from aether._language.conditions import Condition, conjunction
from aether._language.evaluator import Evaluator
from aether._programs.command import Command
from aether._programs.templates import ABSENT, VariedPart
from aether.domains._batch import Batch
from aether.domains._records import Record
from aether.domains._scalars import BOOLEAN

_MOST_LISTED = 1 << 16
_MOST_SPELT = 12
_MOST_UNSET = 6


@attrs.frozen
class Voice:
    def read(self, example: object) -> object:
        """The input that a user means by an example."""
        return example

    def input(self, value: object) -> str:
        """A record's fields as keywords. Among many flags, only those that are set."""
        if type(value).__name__ != Record.__name__ or not hasattr(value, "_asdict"):
            return repr(value)
        fields = value._asdict()
        unset = [name for name, field in fields.items() if field is False]
        hidden = unset if len(unset) > _MOST_UNSET else []
        shown = [f"{name}={field!r}" for name, field in fields.items() if name not in hidden]
        if hidden:
            shown.append("all other flags False" if shown else "all flags False")
        return ", ".join(shown)

    def conditions(self, conditions: Sequence[Condition]) -> str:
        return conjunction(conditions)


@attrs.frozen
class CommandVoice(Voice):
    command: Command

    def read(self, example: object) -> object:
        return self.command.value(example) if isinstance(example, str) else example

    def input(self, value: object) -> str:
        return self.command.line(value)

    def conditions(self, conditions: Sequence[Condition]) -> str:
        """All that a rule says of one option becomes one phrase, such as `-O{1..2}` or `no -g`."""
        fields = self.command._fields
        owners = [field for field in fields for _ in field.domain.slots]
        groups: dict[VariedPart | Condition, list[Condition]] = defaultdict(list)
        for condition in conditions:
            slots = set(condition.expression.slots())
            groups[owners[slots.pop()] if len(slots) == 1 else condition].append(condition)
        phrases, rest = [], []
        for owner, group in groups.items():
            if isinstance(owner, VariedPart) and (phrase := _phrase(owner, owners.index(owner), group)):
                phrases.append(phrase)
            else:
                rest += group
        return " and ".join(filter(None, [*phrases, conjunction(rest)]))


def _phrase(field: VariedPart, slot: int, conditions: list[Condition]) -> str | None:
    """None where the usual words are clearer, as for an argument that is a bare number."""
    domain = field.domain
    if not field.is_option or len(domain.slots) > 1 or (domain.count or np.inf) > _MOST_LISTED:
        return None
    values = list(domain)
    codes = domain._encode(values).codes
    evaluate = Evaluator(Batch(np.broadcast_to(codes, (slot + 1, len(values)))))
    holds = np.all([condition._holds(evaluate) for condition in conditions], axis=0)
    if domain == BOOLEAN:
        return field.name if holds[1] else f"no {field.name}"
    present = np.array([value not in (None, ABSENT) and field.spelt(value) != "" for value in values])
    is_negative = (holds & ~present).any() or (present.all() and (~holds).sum() == 1 and holds.sum() > 2)
    if is_negative and not (holds & present).any() and field.before:
        return f"no {field.name}"
    spelt = _spelt(field, list(compress(values, present & (holds ^ is_negative))))
    return spelt and "no " * bool(is_negative) + spelt


def _spelt(field: VariedPart, values: list[object]) -> str | None:
    if len(values) < 2:
        return field.spelt(values[0]) if values else None
    first, last = values[0], values[-1]
    if isinstance(first, int) and isinstance(last, int) and last - first == len(values) - 1:
        return field.spelt(f"{{{first}..{last}}}")
    return field.spelt(f"{{{','.join(map(str, values))}}}") if len(values) <= _MOST_SPELT else None
