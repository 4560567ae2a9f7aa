"""Signs that a table is not what its user takes it for. Each could be meant, so they are only remarked on."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from aether._language.features import spell
from aether._language.language import is_inferred
from aether._rules.certificate import Certificate
from aether._search.rows import Rows
from aether.domains._scalars import Integers, Nominal, Scalar, is_number

_FEWEST_NUMBERED_ROWS = 100
_MANY_VALUES = 20
_VALUES_LOOKED_AT = 200
_AS_TEXT = {
    "dates": re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]\d.*)?"),
    # A leading zero marks a code, such as a postcode.
    "numbers": re.compile(r"[-+]?[$€£¥]? ?-?(?!0\d)\d[\d,]*(\.\d+)? ?[%€]?"),
}


def misread_text(name: str, scalar: Scalar[Any] | None) -> str | None:
    """A remark on a column of text that spells many numbers or dates."""
    if not isinstance(scalar, Nominal) or scalar.count < _MANY_VALUES:
        return None
    values = scalar.values[:: max(1, scalar.count // _VALUES_LOOKED_AT)]
    for kind, pattern in _AS_TEXT.items():
        if sum(isinstance(value, str) and bool(pattern.fullmatch(value)) for value in values) > 0.9 * len(
            values
        ):
            return f"{spell(name)} holds {kind} as text, which has no order; convert it to get thresholds."
    return None


def _row_numbers(certificate: Certificate[Any, Any], rows: Rows) -> Iterator[str]:
    used = {at for rule in certificate.rules for test in rule.conditions for at in test.expression.slots()}
    for at in sorted(used):
        slot = certificate.domain.slots[at]
        counts = isinstance(slot.scalar, Integers) and slot.scalar.lo in (0, 1)
        if counts and slot.scalar.count == len(rows) == len(np.unique(rows.codes[at])):
            yield (
                f"{spell(slot.name)} numbers the rows. If it only shows how the table was sorted, "
                "leave it out: rules that use it will fail on new rows."
            )


def _twin_labels(labels: Sequence[Hashable]) -> Iterator[str]:
    first: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str) and len(key := label.strip().rstrip(".").casefold()) > 1:
            twin = first.setdefault(key, label)
            if twin != label:
                yield f"{twin!r} and {label!r} count as different labels; make them one if that is a slip."
                return


def is_quantity(labels: Sequence[Hashable]) -> bool:
    return len(labels) >= _MANY_VALUES and all(map(is_number, labels))


def doubts(certificate: Certificate[Any, Any], rows: Rows) -> Iterator[str]:
    yield from _twin_labels(certificate.labels)
    if is_inferred(certificate.domain) and len(rows) >= _FEWEST_NUMBERED_ROWS:
        yield from _row_numbers(certificate, rows)
