"""In an inferred table a category matches in any letter case. The exports compare folded text to that end."""

from __future__ import annotations

from aether.domains._open_columns import ambiguous_folds, fold
from aether.domains._scalars import Categories, Scalar


def folded_values(scalar: Scalar[object]) -> dict[str, str]:
    """Each category's fold, or itself if another shares that. Empty unless they are text with letters."""
    if not isinstance(scalar, Categories) or not all(type(value) is str for value in scalar.values):
        return {}
    if all(value.lower() == value.upper() for value in scalar.values):
        return {}
    shared = ambiguous_folds(scalar)
    return {value: value if fold(value) in shared else fold(value) for value in scalar.values}
