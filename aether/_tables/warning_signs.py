"""Signs that a table is not what its user takes it for. Most could be meant, so they are only remarked on."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from unicodedata import normalize

import numpy as np

from aether._arrays import Doubles, Indices
from aether._errors import InputError
from aether._language.features import spell
from aether._models.scorecard import AnyModel
from aether._search.examples import Examples
from aether.domains._scalars import Integers, Nominal, Scalar, is_number
from aether.domains._table import is_inferred

_FEWEST_NUMBERED_ROWS = 100
_LATEST_FIRST_ROW = 10
_ID_NAME = re.compile(r"(?i:(^|[\W_])id$)|[a-z]I[Dd]$")
_MANY_VALUES = 20
_VALUES_LOOKED_AT = 200
_RARE = 2  # rows of one label
_AS_TEXT = {
    "dates": re.compile(r"(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T]\d.*)?"),
    # A leading zero marks a code, such as a postcode.
    "numbers": re.compile(r"[-+]?[$€£¥]? ?-?(?!0\d)\d[\d,]*(\.\d+)? ?[%€]?"),
}


def spelt_kind(values: Sequence[object]) -> str | None:
    """Whether nearly all of some different values spell "numbers" or "dates"."""
    some = values[:: max(1, len(values) // _VALUES_LOOKED_AT)]
    for kind, pattern in _AS_TEXT.items():
        if sum(isinstance(value, str) and bool(pattern.fullmatch(value)) for value in some) > 0.9 * len(some):
            return kind
    return None


def misread_text(name: str, scalar: Scalar[object]) -> Iterator[str]:
    """A remark on a column of text that spells many numbers or dates."""
    if not isinstance(scalar, Nominal) or scalar.count < _MANY_VALUES:
        return
    if kind := spelt_kind(scalar.values):
        yield f"{spell(name)} holds {kind} as text, which has no order; convert it to get thresholds."


def _numbers_rows(at: int, scalar: Integers, examples: Examples) -> bool:
    """Whether a column counts up from about 1, and no number stands twice. Rows may have been dropped."""
    count = examples.distinct
    if not (0 <= (scalar.lo or 0) <= _LATEST_FIRST_ROW and count <= (scalar.count or 0) < 2 * count):
        return False
    rows = examples.sample(examples.sample_size)
    # Random numbers that fill half of their range would stand about 1.4 times each.
    is_unique = len(np.unique(rows.points[at : at + 1].ranks())) == len(rows)
    return is_unique and bool(examples.totals.sum() < 1.3 * count)


def _numberings(model: AnyModel, examples: Examples) -> Iterator[str]:
    """Columns that rules read as amounts, though their numbers may only name things."""
    for at in sorted(model._needed):
        name, scalar = model.domain.slots[at].name, model.domain.slots[at].scalar
        if not isinstance(scalar, Integers):
            continue
        if _numbers_rows(at, scalar, examples):
            yield (
                f"{spell(name)} numbers the rows. If it only shows how the table was sorted, "
                "leave it out: rules that use it will fail on new rows."
            )
        elif _ID_NAME.search(name) and (scalar.count or 0) > _MANY_VALUES:
            yield f"{spell(name)} is named like an ID. If its order means nothing, leave it out."


def _twin_labels(labels: Sequence[Hashable]) -> Iterator[str]:
    first: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str) and len(key := normalize("NFKC", label).strip().rstrip(".").casefold()) > 1:
            twin = first.setdefault(key, label)
            if twin != label:
                yield f"{twin!r} and {label!r} count as different labels; make them one if that is a slip."
                return


def _could_be_quantity(labels: Sequence[Hashable]) -> bool:
    """Many numbers, which are not the codes 0, 1, 2... or 1, 2, 3... that classes are often given."""
    if len(labels) < _MANY_VALUES or not all(map(is_number, labels)):
        return False
    return list(labels) not in (list(range(len(labels))), list(range(1, len(labels) + 1)))


def _quantity_error(labels: Sequence[Hashable]) -> InputError:
    middle = spell(labels[len(labels) // 2])
    return InputError(
        f"the target looks like a quantity, with {len(labels):,} different numbers from {spell(labels[0])} "
        f"to {spell(labels[-1])}. Rules explain classes, so cut it into a few, such as target >= {middle} or "
        "pandas.qcut(target, 4).astype(str). If the numbers name classes, give them as text"
    )


def refuse_quantity(labels: Sequence[Hashable], rows: Indices) -> None:
    """Before any search: classes have several `rows` each, and a quantity has a long tail of rare values."""
    rare = int((rows <= _RARE).sum())
    if _could_be_quantity(labels) and rare >= max(len(labels) / 4, _MANY_VALUES / 2):
        raise _quantity_error(labels)


def refuse_unexplained_quantity(labels: Sequence[Hashable], counts: Doubles) -> None:
    """After the search, for a coarse quantity such as an age, whose rules are mostly wrong.

    `counts` has the weight by label of each group of rows that is given one label.
    """
    if _could_be_quantity(labels) and counts.max(axis=1).sum() < counts.sum() / 2:
        raise _quantity_error(labels)


def warning_signs(model: AnyModel, examples: Examples) -> Iterator[str]:
    yield from _twin_labels(model.labels)
    if is_inferred(model.domain) and examples.distinct >= _FEWEST_NUMBERED_ROWS:
        yield from _numberings(model, examples)
