"""How the columns of a source are compared: as a file's text, or as a frame's typed values."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

import attrs
import numpy as np

from aether._auditing.buckets import column_of
from aether._auditing.encoding import Equivalence, is_blank
from aether._auditing.file_cells import gap_words
from aether._auditing.in_engine.counting import AuditedSide, Keyed
from aether._auditing.in_engine.keys import among, matches, stripped, text_key
from aether._auditing.rounding import ROUNDED_TEXT, whole_limit
from aether._engines.engine import Engine, Relation
from aether._errors import InputError
from aether._files.database import SqlColumn
from aether._files.names import find_name
from aether._files.options import ReadOptions
from aether._missing import CODE, MISSING
from aether._orbits.columns import Values, values_of
from aether._orbits.keys import plain

SqlGold: TypeAlias = str | Relation | Values  # a column's name, a relation of one column, or values


@attrs.frozen(kw_only=True)
class FileWords:
    """A file's cells are text whatever its format, and some words in them stand for a missing value."""

    gaps: frozenset[str]  # unless the gold set has them
    missing: frozenset[str]  # everywhere

    @classmethod
    def of(cls, options: ReadOptions) -> "FileWords":
        if options.missing is None:
            return cls(gaps=MISSING, missing=frozenset())
        return cls(gaps=frozenset(), missing=frozenset(options.missing))


@attrs.frozen
class Comparer:
    engine: Engine
    equivalence: Equivalence
    words: FileWords | None  # None for a frame

    def column(self, name: str) -> SqlColumn:
        source = self.engine.source
        column = source.columns[find_name(name, list(source.columns), source.subject)]
        if column.kind == "opaque" and self.words is None:
            raise InputError(f"The column {name!r} is {column.type}, which is not compared; cast it to text.")
        return column

    def sides(
        self, answers: str, gold: SqlGold | None, by: Sequence[str]
    ) -> tuple[AuditedSide, AuditedSide | None]:
        source, own = self.engine.source, self.column(answers)
        labels = [self.label(name) for name in by]
        if gold is None:
            as_text = self._as_text([(source, own)])
            return AuditedSide(source.name, self.keyed(own, is_answer=True, as_text=as_text), labels), None
        if isinstance(gold, str):
            other, listed = source, self.column(gold)
        else:
            other = gold if isinstance(gold, Relation) else self._add_values(gold, own)
            if len(other.columns) != 1:
                raise InputError(f"gold has {len(other.columns)} columns; select the one with the answers.")
            [listed] = other.columns.values()
        is_unlike = own.kind != listed.kind or (own.kind in ("other", "float") and own.type != listed.type)
        if self.words is not None:  # all is compared as text, in which only a 32-bit float falls short
            is_unlike = (own.type == "FLOAT") != (listed.type == "FLOAT") and not self.equivalence.exact
        if is_unlike:
            raise InputError(
                f"The answers are {own.type}, but gold is {listed.type}, so they may never match. "
                "Cast both to one type."
            )
        as_text = self._as_text([(source, own), (other, listed)])
        return (
            AuditedSide(source.name, self.keyed(own, is_answer=True, as_text=as_text), labels),
            AuditedSide(other.name, self.keyed(listed, as_text=as_text), labels if other is source else ()),
        )

    def keyed(self, column: SqlColumn, *, is_answer: bool = False, as_text: bool = True) -> Keyed:
        equivalence = self.equivalence if is_answer else attrs.evolve(self.equivalence, no_match=())
        rounded = self._rounded(column, as_text, equivalence.is_loose)
        if as_text:
            gaps = self.words.gaps if self.words and is_answer else ()
            missing = self.words.missing if self.words else ()
            return Keyed(
                column.text, lambda v: text_key(self.engine, v, equivalence, gaps, missing), True, *rounded
            )
        words = [
            plain(word) for word in equivalence.no_match if not isinstance(word, str) and not is_blank(word)
        ]
        if words and (column.kind != "integer" or any(type(word) is not int for word in words)):
            raise InputError(f"no_match cannot be compared with {column.type} here; cast both to text.")
        if column.kind == "float":
            return Keyed(column.sql, lambda v: f"if(isnan({v}), NULL, {v})", False, *rounded)
        said = ", ".join(map(str, words))
        return Keyed(column.sql, lambda v: f"if({v} IN ({said}), NULL, {v})" if words else v, False)

    def label(self, name: str) -> Keyed:
        """Labels are never folded: merging two groups would make false collisions."""
        column, engine, cells = self.column(name), self.engine, self.words
        if cells is None and column.kind != "text":
            return attrs.evolve(self, equivalence=Equivalence()).keyed(column, as_text=False)
        words = cells.missing if cells else frozenset()
        if cells and cells.gaps and column.kind != "integer":  # among codes, NA names a group
            seen = self.telling_cells(AuditedSide(engine.source.name, Keyed(column.text, str, True), ()))
            words |= gap_words(seen, ())

        def key(v: str) -> str:
            cell = v if cells is None or self.equivalence.exact else stripped(engine, v)
            return f"if({stripped(engine, v)} = '' OR {among(engine, cell, words)}, NULL, {cell})"

        return Keyed(column.text, key, True, *self._rounded(column, as_text=True, folds=False))

    def entities(self, name: str) -> Keyed:
        column = self.column(name)
        plainly = attrs.evolve(self, equivalence=Equivalence())
        return plainly.keyed(column, as_text=plainly._as_text([(self.engine.source, column)]))

    def telling_cells(self, side: AuditedSide) -> set[str]:
        """The cells of a file's column that `gap_words` goes by: the words for a gap, and one code."""
        if self.words is None or not side.values.is_text:
            return set()
        bare = stripped(self.engine, side.values.sql)
        cell = side.values.sql if self.equivalence.exact else bare
        cells, is_gap = (
            f"SELECT DISTINCT {cell} FROM {side.source}",
            among(self.engine, cell, self.words.gaps),
        )
        is_code = f"{matches(self.engine, bare, CODE)} AND NOT {is_gap}"
        found = self.engine.rows(f"({cells} WHERE {is_gap}) UNION ALL ({cells} WHERE {is_code} LIMIT 1)")
        return {text for (text,) in found}

    def _rounded(
        self, column: SqlColumn, as_text: bool, folds: bool
    ) -> tuple[str | None, Callable[[str], str]]:
        """`rounding.is_rounded` in SQL, and its `hint`."""

        def has_point(text: str) -> str:
            return f"(contains({text}, '.') OR contains({text}, '+'))"

        if column.kind == "float":
            limit = whole_limit(np.float32 if column.type.upper() == "FLOAT" else float)
            is_large = f"abs({column.sql}) >= {limit:.0f} AND abs({column.sql}) < CAST('inf' AS DOUBLE)"
            return is_large, lambda key: "true" if as_text else f"abs({key}) >= {limit:.0f}"
        if column.kind != "text":
            return None, lambda key: "false"
        spelt = matches(self.engine, stripped(self.engine, column.text), ROUNDED_TEXT)
        # A colon sorts just after the digits. Folding writes a number out, so it may lose its point.
        return (
            f"CASE WHEN {has_point(column.text)} THEN {spelt} ELSE false END",
            lambda key: f"{key} < ':'" if folds else f"({key} < ':' AND {has_point(key)})",
        )

    def _as_text(self, columns: Collection[tuple[Relation, SqlColumn]]) -> bool:
        if self.words is None:
            return all(column.kind == "text" for _, column in columns)
        # Integers group faster than their text, and in the same way unless a word or a sign is at stake.
        if self.equivalence.no_match or self.words.missing or any(c.kind != "integer" for _, c in columns):
            return True
        lowest = (self.engine.rows(f"SELECT min({c.sql}) FROM {source.name}")[0][0] for source, c in columns)
        return self.equivalence.folds and any((least or 0) < 0 for least in lowest)

    def _add_values(self, gold: Values, like: SqlColumn) -> Relation:
        values = [None if is_blank(value) else plain(value) for value in values_of(column_of(gold, "gold"))]
        types = {type(value) for value in values} - {type(None)}
        if not (types <= {str} or types == {int}):
            raise InputError("Values given as gold must be all text or all integers; else pass a column.")
        relation = self.engine.add_texts([None if value is None else str(value) for value in values])
        if types == {int} and self.words is None:
            column = SqlColumn("CAST(c0 AS DECIMAL(38, 0))", "c0", "integer", "integers")
        elif not types and self.words is None:
            column = attrs.evolve(like, sql="NULL", text="c0")
        else:
            return relation
        return attrs.evolve(relation, columns={"value": column})
