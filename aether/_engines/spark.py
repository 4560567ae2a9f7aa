"""The user's own Spark session. Its workers need Python, and need not have aether installed."""

from __future__ import annotations

import sys
import uuid
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from aether._engines.engine import Relation
from aether._files.database import Array, ResultRow, SqlColumn, SqlKind

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_KINDS: dict[str, SqlKind] = {
    **dict.fromkeys(["StringType", "CharType", "VarcharType", "NullType"], "text"),
    **dict.fromkeys(["ByteType", "ShortType", "IntegerType", "LongType"], "integer"),
    **dict.fromkeys(["FloatType", "DoubleType"], "float"),
    **dict.fromkeys(["BooleanType", "DateType", "TimestampType", "TimestampNTZType", "DecimalType"], "other"),
}


class Spark:
    """Use it in a `with` block, which drops its temporary views."""

    dialect: Literal["spark"] = "spark"

    def __init__(self, frame: DataFrame) -> None:
        self.session = frame.sparkSession
        self._views: list[str] = []
        self._functions: dict[Callable[[str], str], str] = {}
        self.source = self.add_frame(frame)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for view in self._views:
            # The catalog's own method would also evict a frame that the user has cached.
            self.session.sql(f"CREATE OR REPLACE TEMP VIEW {view} AS SELECT '{view}'")
            self.session.catalog.dropTempView(view)

    def rows(self, sql: str) -> list[ResultRow]:
        return [tuple(row) for row in self.session.sql(sql).collect()]

    def arrays(self, sql: str) -> list[Array]:
        result = self.session.sql(sql)
        columns = list(zip(*result.collect(), strict=True)) or [()] * len(result.columns)
        return [np.fromiter(cells, object) for cells in columns]

    def literal(self, text: str) -> str:
        # Quoted text would be subject to the session's escapes and to ${...} substitution.
        return f"CAST(X'{text.encode().hex()}' AS STRING)"

    def without(self, text: str, pattern: str) -> str:
        return f"regexp_replace({text}, {self.literal(pattern)}, '')"

    def function(self, function: Callable[[str], str]) -> str:
        if function not in self._functions:
            from pyspark import cloudpickle
            from pyspark.sql.functions import udf

            cloudpickle.register_pickle_by_value(sys.modules[function.__module__])
            self._functions[function] = name = f"aether_{uuid.uuid4().hex}"
            self.session.udf.register(name, udf(lambda text: text and function(text), useArrow=False))
        return self._functions[function]

    def add_frame(self, frame: DataFrame) -> Relation:
        view = f"aether_{uuid.uuid4().hex}"
        frame.toDF(*(f"c{at}" for at in range(len(frame.columns)))).createTempView(view)
        self._views.append(view)
        columns = {}
        for at, field in enumerate(frame.schema.fields):
            kind = _KINDS.get(type(field.dataType).__name__, "opaque")
            text = f"(CAST(c{at} AS STRING) COLLATE UTF8_BINARY)"
            columns[field.name] = SqlColumn(f"c{at}", text, kind, field.dataType.simpleString())
        return Relation(view, columns, "the frame")

    def add_texts(self, texts: Sequence[str | None]) -> Relation:
        return self.add_frame(self.session.createDataFrame([(text,) for text in texts], "value string"))
