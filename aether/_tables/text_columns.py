"""Which columns of text are read for their words. The others stay categories, or are left out as IDs."""

from __future__ import annotations

import numpy as np

from aether._language.substrings import words
from aether._language.text_proposals import Texts, has_telling_gaps, has_telling_word
from aether._tables.source import Source, Summary
from aether._tables.warning_signs import spelt_kind
from aether.domains._batch import as_objects
from aether.domains._records import Maybe, Record
from aether.domains._scalars import Text
from aether.domains._table import Table

_FEWEST_VALUES = 20
_LEAST_SHARE = 0.02  # values a row; below it a column is not worth a count of its gaps
_MOST_ROWS_A_VALUE = 3  # with more, each value can have a rule of its own
_VALUES_LOOKED_AT = 512
_ROWS_LOOKED_AT = 1 << 13


def _is_free_text(summary: Summary, rows: int) -> bool:
    """Whether its values seldom repeat, though their words do. This spares a look at the labels."""
    if summary.order or summary.values.dtype.kind != "O":
        return False
    texts = [value for value in summary.values.tolist() if isinstance(value, str)]
    if summary.is_crowded:
        return bool(texts)
    if len(texts) < max(_FEWEST_VALUES, _LEAST_SHARE * rows):
        return False
    some = sorted(texts)[:: 1 + len(texts) // _VALUES_LOOKED_AT]
    if spelt_kind(some) or not (np.bincount(words(some).candidates) < len(some)).any():
        return False
    return (
        summary.count_present() <= _MOST_ROWS_A_VALUE * len(texts) and len(texts) == summary.count_distinct()
    )


def has_words_that_pay(name: str, summary: Summary, source: Source, unit: float) -> bool:
    """Whether a column's gaps, or some word, prefix or suffix, tell more of the labels than luck would."""
    if not _is_free_text(summary, int(source.target.rows.sum())):
        return False
    alone = Table(Record({name: Maybe(Text())}), [name], open=True)
    rows = source.examples(alone, unit).sample(_ROWS_LOOKED_AT)
    cells = as_objects(rows.points[0]).tolist()
    return has_telling_gaps(cells, rows) or has_telling_word(Texts.of(cells, rows, in_table=True))
