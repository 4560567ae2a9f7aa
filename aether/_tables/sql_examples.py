"""Labelled rows that stay in an engine, which counts them and draws samples from them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

import attrs
import numpy as np

from aether._arrays import Doubles
from aether._engines.engine import Engine
from aether._language.conditions import Condition
from aether._rules.sql import SqlTranslator, case
from aether._rules.sql_dialects import spelling_of
from aether._search import examples
from aether._search.examples import Draw, Examples, InMemory, settled
from aether._search.rows import Rows, canonical_rows
from aether._search.rule_lists import Plan
from aether._tables.sql_columns import TypedColumn, fetched_frame
from aether.domains._table import Table, encode_frame

_HASHES = 1 << 40
_BUCKETS = 1 << 12
# DuckDB hands over arrays, and Spark a Python object for each cell. So does DuckDB for text.
_CELLS_A_DRAW = {"duckdb": 25_000_000, "spark": 1 << 21}
_CELLS_A_TEXT = {"duckdb": 8, "spark": 1}
_FEWEST_A_DRAW = 1 << 12


def sample_size_in(engine: Engine, columns: Collection[TypedColumn]) -> int:
    """Very wide tables get smaller samples."""
    width = sum(_CELLS_A_TEXT[engine.dialect] if each.kind == "text" else 1 for each in columns)
    return min(examples.SAMPLE_ROWS, max(_FEWEST_A_DRAW, _CELLS_A_DRAW[engine.dialect] // max(width, 1)))


def examples_in(
    engine: Engine,
    source: str,
    columns: Mapping[str, TypedColumn],
    domain: Table,
    label_count: int,
    is_own_domain: bool,
) -> Examples:
    """The rows with their copies merged, if they have many. A few different rows are fetched."""
    rows = SqlExamples(engine, source, columns, domain, label_count, 0, is_own_domain)
    query = f"SELECT COUNT(*) FROM {source} GROUP BY {rows.hash_of('y')} % {_BUCKETS}"
    sizes = [size for (size,) in engine.rows(query)]
    # Copies share a bucket, so they show as variance. That is far cheaper than grouping the rows.
    count = sum(sizes)
    copies = sum(size * size for size in sizes) / max(count, 1) - count / _BUCKETS
    if count <= 4 * rows.sample_size or copies >= 2:
        source = f"(SELECT {rows.names}, SUM(w) AS w FROM {source} GROUP BY {rows.names})"
        [(count,)] = engine.rows(f"SELECT COUNT(*) FROM {source}")
    rows = attrs.evolve(rows, source=source, count=count)
    return InMemory(rows.whole(), label_count) if rows.is_small else rows


@attrs.frozen(eq=False, slots=False)
class SqlExamples(Examples):
    """`source` has `count` rows of the `columns`, a label code `y` and a weight `w`."""

    engine: Engine
    source: str
    columns: Mapping[str, TypedColumn]
    domain: Table
    label_count: int
    count: int
    is_own_domain: bool
    """Whether the domain was inferred from these rows, so that no category needs folding."""

    @property
    def distinct(self) -> int:
        return self.count

    @property
    def sample_size(self) -> int:
        return sample_size_in(self.engine, self.columns.values())

    @property
    def names(self) -> str:
        return ", ".join([*(each.sql for each in self.columns.values()), "y"])

    def hash_of(self, salt: str) -> str:
        """SQL for a hash of a row's point and one more value, below `_HASHES`."""
        content = ", ".join([salt, *(each.key for each in self.columns.values())])
        if self.engine.dialect == "spark":
            return f"PMOD(XXHASH64({content}), {_HASHES})"
        return f"CAST(HASH(HASH({content})) % {_HASHES} AS BIGINT)"

    @cached_property
    def _translator(self) -> SqlTranslator:
        columns = {name: column.sql for name, column in self.columns.items()}
        return SqlTranslator(self.domain, self.engine.dialect, columns, exact_text=self.is_own_domain)

    def _choice(self, plan: Plan, results: Sequence[object]) -> str:
        tests = (self._translator.all_of(conditions) for _, conditions in plan[1:])
        return case(list(zip(tests, map(str, results[1:]), strict=True)), str(results[0]))

    def whole(self) -> Rows:
        chosen = [*(each.fetched for each in self.columns.values()), "y", "w"]
        cells = self.engine.arrays(f"SELECT {', '.join(chosen)} FROM {self.source}")
        needed = [place for place, name in enumerate(self.domain.columns) if name in self.columns]
        slots = encode_frame(self.domain, fetched_frame(self.columns, cells, self.domain), needed)
        rows = canonical_rows(slots, cells[-2].astype(np.int64), cells[-1].astype(float))
        return attrs.evolve(rows, weights=settled(rows.weights))

    def counts(self, plan: Plan) -> Doubles:
        counts = np.zeros((len(plan), self.label_count))
        decided = f"SELECT {self._choice(plan, range(len(plan)))} AS r, y, w FROM {self.source}"
        for rule, label, weight in self.engine.rows(f"SELECT r, y, SUM(w) FROM ({decided}) GROUP BY r, y"):
            counts[rule, label] = weight
        return settled(counts)

    def draw(self, draws: Sequence[Draw]) -> Rows:
        number = spelling_of(self.engine.dialect).number
        rates = [
            f"IF({self._choice(draw.plan, [label for label, _ in draw.plan])} = y, "
            f"{number(draw.right)}, {number(draw.wrong)})"
            for draw in draws
        ]
        rate = f"GREATEST({', '.join(f'CAST({each} AS DOUBLE)' for each in ['0', *rates])})"
        rated = f"(SELECT *, {rate} AS rate FROM {self.source})"
        picked = f"{self.hash_of('y')} < w * rate * {_HASHES}"
        # Copies are picked together, and stand for the rows passed over only once.
        weight = "GREATEST(SUM(w), 1 / MIN(rate))"
        drawn = f"(SELECT {self.names}, {weight} AS w FROM {rated} WHERE {picked} GROUP BY {self.names})"
        return attrs.evolve(self, source=drawn).whole()

    def splits(self, parts: int, shared: float) -> Iterator[tuple[Examples, Examples]]:
        hashed = f"(SELECT *, {self.hash_of('-1')} AS h FROM {self.source})"
        copies = f"IF(h < {int(shared * _HASHES)}, GREATEST(FLOOR(LEAST(w, 1e15)), 1), 1)"
        for part in range(parts):
            held = f"FLOOR(({copies} + (h + {part}) % {parts}) / {parts}) / {copies}"
            both = f"(SELECT *, CAST({held} AS DOUBLE) AS held FROM {hashed})"
            yield (
                self._share(both, "(1 - held)", self.count - self.count // parts),
                self._share(both, "held", self.count // parts),
            )

    def scaled(self, factor: float) -> SqlExamples:
        return self._share(self.source, spelling_of(self.engine.dialect).number(factor), self.count)

    def _share(self, source: str, share: str, count: int) -> SqlExamples:
        chosen = f"(SELECT {self.names}, w * {share} AS w FROM {source} WHERE {share} > 0)"
        return attrs.evolve(self, source=chosen, count=count)

    def _outcome_words(self, words: Sequence[Sequence[Condition]], most: int | None) -> Rows:
        def number(conditions: Sequence[Condition]) -> str:
            tests = enumerate(self._translator.all_of([condition]) for condition in conditions)
            return " + ".join(f"IF({test}, CAST({1 << bit} AS BIGINT), 0)" for bit, test in tests) or "0"

        named = "".join(f"{number(conditions)} AS b{at}, " for at, conditions in enumerate(words))
        keys = "".join(f"b{at}, " for at in range(len(words))) + "y"
        query = f"SELECT {keys}, SUM(w) FROM (SELECT {named}y, w FROM {self.source}) GROUP BY {keys}"
        *packed, labels, weights = self.engine.arrays(query if most is None else f"{query} LIMIT {most}")
        return canonical_rows(
            np.array(packed, float), labels.astype(np.int64), settled(weights.astype(float))
        )
