"""How the columns of a source are compared: as a file's text, or as a frame's typed values."""

from collections.abc import Collection, Sequence
from typing import Any

import attrs

from aether._auditing.buckets import column_of, values_of
from aether._auditing.encoding import Equivalence, is_blank
from aether._auditing.in_engine.counting import Keyed, Side
from aether._auditing.in_engine.keys import among, stripped, text_key
from aether._engines.engine import Engine, Relation, SqlColumn
from aether._errors import InputError
from aether._files.column import CODE
from aether._files.names import find_name
from aether._orbits.keys import plain


@attrs.frozen(kw_only=True)
class Cells:
    """A file's cells are text whatever its format, and some words in them stand for a missing value."""

    gaps: frozenset[str]  # unless the gold set has them
    missing: frozenset[str]  # everywhere


@attrs.frozen
class Comparer:
    engine: Engine
    equivalence: Equivalence
    cells: Cells | None  # None for a frame

    def column(self, name: str) -> SqlColumn:
        source = self.engine.source
        column = source.columns[find_name(name, list(source.columns), source.subject)]
        if column.kind == "opaque" and self.cells is None:
            raise InputError(f"The column {name!r} is {column.type}, which is not compared; cast it to text.")
        return column

    def sides(self, answers: str, gold: Any, by: Sequence[str]) -> tuple[Side, Side | None]:
        """`gold` is None, the name of a column, a `Relation` with one column, or values."""
        source, own = self.engine.source, self.column(answers)
        labels = [self.label(name) for name in by]
        if gold is None:
            return Side(source.name, self.keyed(own, self._as_text([(source, own)]), True), labels), None
        if isinstance(gold, str):
            other, listed = source, self.column(gold)
        else:
            other = gold if isinstance(gold, Relation) else self._add_values(gold, own)
            if len(other.columns) != 1:
                raise InputError(f"gold has {len(other.columns)} columns; select the one with the answers.")
            [listed] = other.columns.values()
        if self.cells is None and (
            own.kind != listed.kind or (own.kind == "other" and own.type != listed.type)
        ):
            raise InputError(
                f"The answers are {own.type}, but gold is {listed.type}, so they may never match. "
                "Cast both to one type."
            )
        as_text = self._as_text([(source, own), (other, listed)])
        return (
            Side(source.name, self.keyed(own, as_text, True), labels),
            Side(other.name, self.keyed(listed, as_text, False), labels if other is source else ()),
        )

    def keyed(self, column: SqlColumn, as_text: bool, is_answer: bool) -> Keyed:
        equivalence = self.equivalence if is_answer else attrs.evolve(self.equivalence, no_match=())
        if as_text:
            gaps = self.cells.gaps if self.cells and is_answer else ()
            missing = self.cells.missing if self.cells else ()
            return Keyed(column.text, lambda v: text_key(self.engine, v, equivalence, gaps, missing), True)
        words = [
            plain(word) for word in equivalence.no_match if not isinstance(word, str) and not is_blank(word)
        ]
        if words and (column.kind != "integer" or any(type(word) is not int for word in words)):
            raise InputError(f"no_match cannot be compared with {column.type} here; cast both to text.")
        if column.kind == "float":
            return Keyed(column.sql, lambda v: f"if(isnan({v}), NULL, {v})", False)
        said = ", ".join(map(str, words))
        return Keyed(column.sql, lambda v: f"if({v} IN ({said}), NULL, {v})" if words else v, False)

    def label(self, name: str) -> Keyed:
        """Labels are never folded: merging two groups would make false collisions."""
        column, engine, cells = self.column(name), self.engine, self.cells
        if cells is None and column.kind != "text":
            return attrs.evolve(self, equivalence=Equivalence()).keyed(column, False, False)
        words = cells.gaps | cells.missing if cells else frozenset()

        def key(v: str) -> str:
            cell = v if cells is None or self.equivalence.exact else stripped(engine, v)
            return f"if({stripped(engine, v)} = '' OR {among(engine, cell, words)}, NULL, {cell})"

        return Keyed(column.text, key, True)

    def entities(self, name: str) -> Keyed:
        column = self.column(name)
        plainly = attrs.evolve(self, equivalence=Equivalence())
        return plainly.keyed(column, plainly._as_text([(self.engine.source, column)]), False)

    def gaps_meant(self, answers: Side, gold: Side | None) -> frozenset[str]:
        """The words for a missing value that the gold set holds, and NA if other answers are codes."""
        gaps, bare = self.cells.gaps if self.cells else frozenset(), stripped(self.engine, "v")

        def found(side: Side | None, cell: str, test: str) -> frozenset[str]:
            if side is None or not side.values.is_text:
                return frozenset()
            values = f"SELECT {side.values.sql} AS v FROM {side.source}"
            return frozenset(
                w for (w,) in self.engine.rows(f"SELECT DISTINCT {cell} FROM ({values}) WHERE {test}")
            )

        cell = "v" if self.equivalence.exact else bare
        is_code = f"regexp_full_match({bare}, '{CODE}') AND NOT {among(self.engine, bare, gaps)}"
        return found(gold, cell, among(self.engine, cell, gaps)) | found(answers, "'NA'", is_code)

    def _as_text(self, columns: Collection[tuple[Relation, SqlColumn]]) -> bool:
        if self.cells is None:
            return all(column.kind == "text" for _, column in columns)
        # Integers group faster than their text, and in the same way unless a word or a sign is at stake.
        if self.equivalence.no_match or self.cells.missing or any(c.kind != "integer" for _, c in columns):
            return True
        lowest = (self.engine.rows(f"SELECT min({c.sql}) FROM {source.name}")[0][0] for source, c in columns)
        return self.equivalence.folds and any((least or 0) < 0 for least in lowest)

    def _add_values(self, gold: Any, like: SqlColumn) -> Relation:
        values = [None if is_blank(value) else plain(value) for value in values_of(column_of(gold, "gold"))]
        types = {type(value) for value in values} - {type(None)}
        if not (types <= {str} or types == {int}):
            raise InputError("Values given as gold must be all text or all integers; else pass a column.")
        relation = self.engine.add_texts([None if value is None else str(value) for value in values])
        if types == {int} and self.cells is None:
            column = SqlColumn("CAST(c0 AS DECIMAL(38, 0))", "c0", "integer", "integers")
        elif not types and self.cells is None:
            column = attrs.evolve(like, sql="NULL", text="c0")
        else:
            return relation
        return attrs.evolve(relation, columns={"value": column})
