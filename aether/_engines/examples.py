"""Labelled rows that stay in an engine, which counts them and draws samples from them.

Rows are chosen by a hash of their content, so neither their order nor their partitioning matters.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from aether._engines.cells import Cells
from aether._engines.engine import Engine
from aether._language.conditions import Condition
from aether._rules.sql import Translator, case
from aether._rules.sql_dialects import spelling_of
from aether._search.rows import Rows, canonical_rows
from aether._search.rule_lists import Plan
from aether.domains._base import Codes
from aether.domains._frames import Frame
from aether.domains._table import Table, encode_frame

_HASHES = 1 << 40
_BUCKETS = 1 << 12
_BITS_A_WORD = 62


@attrs.frozen
class Draw:
    """A row's chance is its weight times a rate: `wrong` if `plan` errs on it, or else `right`."""

    plan: Plan
    wrong: float
    right: float


@attrs.frozen
class Examples:
    """`source` has the `columns`, a label code `y`, a weight `w` and a number of copies `n`."""

    engine: Engine
    source: str
    columns: Mapping[str, Cells]
    domain: Table
    labels: tuple[Any, ...]

    @cached_property
    def _translator(self) -> Translator:
        return Translator(self.domain, self.engine.dialect, {n: c.sql for n, c in self.columns.items()})

    @property
    def _names(self) -> str:
        return ", ".join(cells.sql for cells in self.columns.values())

    @property
    def _hash(self) -> str:
        content = ", ".join(["y", *(cells.key for cells in self.columns.values())])
        if self.engine.dialect == "spark":
            return f"PMOD(XXHASH64({content}), {_HASHES})"
        return f"CAST(HASH(HASH({content})) % {_HASHES} AS BIGINT)"

    def _choice(self, plan: Plan, results: Sequence[object]) -> str:
        tests = (self._translator.all_of(conditions) for _, conditions in plan[1:])
        return case(list(zip(tests, map(str, results[1:]), strict=True)), str(results[0]))

    @cached_property
    def _census(self) -> tuple[int, float]:
        """The number of rows, and about how many copies of itself the average row has, itself included."""
        query = f"SELECT COUNT(*) FROM {self.source} GROUP BY {self._hash} % {_BUCKETS}"
        sizes = [size for (size,) in self.engine.rows(query)]
        # Copies share a bucket, so they show as variance. That is far cheaper than grouping the rows.
        return sum(sizes), sum(size * size for size in sizes) / max(sum(sizes), 1) - sum(sizes) / _BUCKETS

    @property
    def count(self) -> int:
        return self._census[0]

    def merged(self, fewest: int) -> tuple["Examples", int]:
        """These rows with their copies merged, if there are many or the rows are few; and how many remain."""
        rows, copies = self._census
        if rows > 2 * fewest and copies < 2:
            return self, rows
        columns = f"{self._names}, y"
        source = f"(SELECT {columns}, SUM(w) AS w, SUM(n) AS n FROM {self.source} GROUP BY {columns})"
        [(distinct,)] = self.engine.rows(f"SELECT COUNT(*) FROM {source}")
        return attrs.evolve(self, source=source), distinct

    def split(self, parts: int) -> tuple["Examples", "Examples"]:
        """The rest; and one row in `parts`, unweighted. The copies of a merged row are shared out."""
        held = f"FLOOR((n + {self._hash} % {parts}) / {parts})"
        both = f"(SELECT *, {held} AS held FROM {self.source})"
        rest = f"(SELECT {self._names}, y, w * (n - held) / n AS w, n - held AS n FROM {both} WHERE held < n)"
        test = f"(SELECT {self._names}, y, CAST(held AS DOUBLE) AS w, held AS n FROM {both} WHERE held > 0)"
        return attrs.evolve(self, source=rest), attrs.evolve(self, source=test)

    def counts(self, plan: Plan) -> Codes:
        """The weight, by label, of the rows that each entry of the plan decides."""
        counts = np.zeros((len(plan), len(self.labels)))
        decided = f"SELECT {self._choice(plan, range(len(plan)))} AS r, y, w FROM {self.source}"
        for rule, label, weight in self.engine.rows(f"SELECT r, y, SUM(w) FROM ({decided}) GROUP BY r, y"):
            counts[rule, label] = _settled(weight)
        return counts

    def outcomes(self, conditions: Sequence[Condition], most: int) -> Rows | None:
        """The table with one slot for each condition, 1 where it holds. None if it has over `most` rows."""
        terms = [
            f"IF({self._translator.all_of([condition])}, CAST({1 << at % _BITS_A_WORD} AS BIGINT), 0)"
            for at, condition in enumerate(conditions)
        ]
        words = [" + ".join(terms[at : at + _BITS_A_WORD]) for at in range(0, len(terms), _BITS_A_WORD)]
        named = ", ".join(f"{word} AS b{at}" for at, word in enumerate(words))
        found = self.engine.rows(
            f"SELECT {''.join(f'b{at}, ' for at in range(len(words)))}y, SUM(w) "
            f"FROM (SELECT {named}, y, w FROM {self.source}) GROUP BY ALL LIMIT {most + 1}"
        )
        if len(found) > most:
            return None
        *packed, labels, weights = map(np.array, zip(*found, strict=True))
        slots = [packed[at // _BITS_A_WORD] >> at % _BITS_A_WORD & 1 for at in range(len(conditions))]
        return canonical_rows(np.array(slots, float), labels, np.array(list(map(_settled, weights))))

    def fetch(self, where: str = "TRUE") -> Rows:
        keys = ", ".join(cells.key for cells in self.columns.values())
        found = self.engine.rows(f"SELECT {keys}, y, SUM(w) FROM {self.source} WHERE {where} GROUP BY ALL")
        *fetched, labels, weights = zip(*found, strict=True)
        arrays = {
            slot.name: self.columns[slot.name].array(keys, slot.scalar)
            for slot, keys in zip(self.domain.slots, fetched, strict=True)
        }
        frame = Frame(arrays, {name: name for name in arrays}, len(found))
        slots = encode_frame(self.domain, frame, range(len(arrays)))
        return canonical_rows(slots, np.array(labels), np.array(list(map(_settled, weights))))

    def sample(self, draws: Sequence[Draw]) -> Rows:
        """The rows that any of the draws picks, each weighted for those like it that were passed over."""
        number = spelling_of(self.engine.dialect).number
        rates = [
            f"IF({self._choice(draw.plan, [label for label, _ in draw.plan])} = y, "
            f"{number(draw.right)}, {number(draw.wrong)})"
            for draw in draws
        ]
        rate = f"GREATEST({', '.join(f'CAST({each} AS DOUBLE)' for each in ['0', *rates])})"
        columns = f"{self._names}, y, GREATEST(w, 1 / rate) AS w"
        rated = f"(SELECT *, {rate} AS rate FROM {self.source})"
        drawn = f"(SELECT {columns} FROM {rated} WHERE {self._hash} < w * rate * {_HASHES})"
        return attrs.evolve(self, source=drawn).fetch()


def _settled(total: float) -> float:
    """An engine adds in any order, which shows in the last digits of a sum of fractions."""
    return float(total) if float(total).is_integer() else float(f"{total:.10g}")
