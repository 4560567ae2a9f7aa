"""A scorecard: a sum of points that can be printed, saved and exported."""

from __future__ import annotations

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import attrs

from aether._atomic import write_atomically
from aether._models.certificate import Certificate
from aether._rules import scorecard_report
from aether._rules.model import Dialect, Y
from aether._rules.point_sum import Output, PointSum
from aether._rules.python import scorecard_to_python
from aether._rules.saved import scorecard_from_json, scorecard_to_json
from aether.domains._base import X
from aether.domains._functions import Functions


@attrs.frozen(repr=False)
class Scorecard(PointSum[X, Y]):
    """A short sum of rules, each worth whole points, whose total gives the chance of each label."""

    def __str__(self) -> str:
        return scorecard_report.as_text(self)

    def __repr__(self) -> str:
        return f"<Scorecard: {scorecard_report.size_of(self)}>"

    def _repr_html_(self) -> str:
        return scorecard_report.as_html(self)

    def to_json(self) -> str:
        """The scorecard and its domain as versioned JSON."""
        return scorecard_to_json(self)

    @staticmethod
    def from_json(text: str | bytes, *, features: Functions | None = None) -> Scorecard[object, Hashable]:
        """Read `to_json`'s text. A truncated, edited or newer one raises `FormatError`; no code is run.

        Rules that use features written in Python need those again, as `features`.
        """
        return scorecard_from_json(Scorecard, text, features)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON atomically: a failure leaves any earlier file whole."""
        write_atomically(Path(path), self.to_json())

    @staticmethod
    def load(
        path: str | os.PathLike[str], *, features: Functions | None = None
    ) -> Scorecard[object, Hashable]:
        return Scorecard.from_json(Path(path).read_bytes(), features=features)

    def to_sql(self, dialect: Dialect = "duckdb", *, output: Output = "label", label: object = ...) -> str:
        """One expression over the table's columns. Points or a probability are those of `label`.

        With two labels, `label` is the event unless given.
        """
        from aether._rules.scorecard_sql import to_sql  # sqlglot is slow to import
        from aether._rules.sql import translator_for

        return to_sql(self, translator_for(self, dialect), output, label)

    def to_python(self) -> str:
        """The source of standalone functions `points(x)`, `probabilities(x)` and `predict(x)`."""
        return scorecard_to_python(self)


AnyModel = Certificate[Any, Any] | Scorecard[Any, Any]
