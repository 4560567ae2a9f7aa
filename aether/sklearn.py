"""aether's rules and scorecards as scikit-learn classifiers. Needs the `sklearn` extra."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from aether._arrays import Doubles
from aether._errors import InputError
from aether._language.language import DEFAULT_LANGUAGE, Language
from aether._rules.model import Summaries
from aether._tables.learning import Monotone, TableCertificate, TableScorecard, learn_scorecard, learn_table
from aether._tables.preparing import Costs, TableOptions
from aether.domains import Domain
from aether.domains._frames import Frame, as_frame

__all__ = ["CertificateClassifier", "ScorecardClassifier"]

Labels = NDArray[Any]  # of whatever type the labels were given in


# scikit-learn reads the parameters off `__init__`, and has its own `repr`.
@dataclass(kw_only=True, eq=False, repr=False)
class _Classifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    max_rules: int | None = None
    max_conditions: int | None = None
    max_seconds: float | None = None
    effort: float = 1.0
    class_weight: Costs | None = None
    domain: Domain[object] | None = None
    language: Language | None = None
    classes_: Labels = field(init=False)
    _names: list[str] = field(init=False)
    _is_named: bool = field(init=False)

    @abstractmethod
    def _learn(self, table: object, y: Labels, options: TableOptions) -> None: ...

    @abstractmethod
    def _model(self) -> TableCertificate | TableScorecard: ...

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _table(self, X: object, *, fitting: bool) -> Frame:
        """Frames keep their types. Columns are matched by name where both tables name them."""
        if not hasattr(X, "columns"):
            is_mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "US"
            X = check_array(X, dtype=object if is_mixed else None, ensure_all_finite=False, estimator=self)
        frame = as_frame(X)
        # With the very names of training, scikit-learn has nothing to say, and is slow to find that out.
        if fitting or not (frame and frame.is_named and self._is_named and list(frame) == self._names):
            validate_data(self, X, reset=fitting, skip_check_array=True)
        if frame is None:
            raise InputError(f"a {type(X).__name__} is not a table; give a frame or a 2-D array")
        if fitting:
            self._names, self._is_named = list(frame), frame.is_named
            return frame
        # Some versions of scikit-learn compare the names of pandas frames alone.
        return frame if self._is_named and frame.is_named else frame.renamed(self._names)

    def fit(self, X: object, y: object, sample_weight: object = None) -> Self:
        table = self._table(X, fitting=True)
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        labels = check_array(column_or_1d(y, warn=True), dtype=None, ensure_2d=False, input_name="y")
        check_consistent_length(range(table.rows), labels)
        check_classification_targets(labels)
        options = TableOptions(
            max_rules=self.max_rules,
            max_conditions=self.max_conditions,
            max_seconds=self.max_seconds,
            effort=self.effort,
            class_weights=self.class_weight,
            domain=self.domain,
            language=self.language or DEFAULT_LANGUAGE,
            weights=None if sample_weight is None else _check_sample_weight(sample_weight, labels),
        )
        self._learn(table, labels, options)
        self.classes_ = np.unique(labels)
        return self

    def _positions(self) -> NDArray[np.intp]:
        return self.classes_.searchsorted(np.array(self._model().labels, self.classes_.dtype))

    def _summaries(self, X: object) -> Summaries:
        check_is_fitted(self)
        return self._model()._summaries(self._table(X, fitting=False))

    def predict(self, X: object) -> Labels:
        summaries = self._summaries(X)
        return self._model()._named(summaries, self.classes_[self._positions()])

    def predict_proba(self, X: object) -> Doubles:
        summaries = self._summaries(X)
        own, positions = self._model()._chances_of(summaries), self._positions()
        if positions.tolist() == list(range(len(self.classes_))):  # as usual, which spares a slow copy
            return own
        chances = np.zeros((len(own), len(self.classes_)))
        chances[:, positions] = own
        return chances


@dataclass(kw_only=True, eq=False, repr=False)
class CertificateClassifier(_Classifier):
    """`learn_table` behind `fit` and `predict`. The rules are in `certificate_`.

    Text columns and missing values need no encoding. The parameters are those of `learn_table`.

    >>> model = CertificateClassifier().fit([[n] for n in range(40)], [n >= 20 for n in range(40)])
    >>> model.predict([[3], [33]]).tolist()
    [False, True]
    """

    independent: bool = False
    certificate_: TableCertificate = field(init=False)

    def _learn(self, table: object, y: Labels, options: TableOptions) -> None:
        self.certificate_ = learn_table(table, y, independent=self.independent, **options)

    def _model(self) -> TableCertificate:
        return self.certificate_

    def apply(self, X: object) -> NDArray[np.int32]:
        """For each row, the index of the rule that decides it; -1 for the default."""
        return self._summaries(X)


@dataclass(kw_only=True, eq=False, repr=False)
class ScorecardClassifier(_Classifier):
    """`learn_scorecard` behind `fit` and `predict`. The scorecard is in `scorecard_`.

    Text columns and missing values need no encoding. The parameters are those of `learn_scorecard`.
    As elsewhere in scikit-learn, `monotone` is about the chance of `classes_[1]`.

    >>> model = ScorecardClassifier().fit([[n] for n in range(40)], [n >= 20 for n in range(40)])
    >>> model.predict([[3], [33]]).tolist()
    [False, True]
    """

    monotone: Monotone = None
    scorecard_: TableScorecard = field(init=False)

    def _learn(self, table: object, y: Labels, options: TableOptions) -> None:
        event = classes[1] if self.monotone and len(classes := np.unique(y).tolist()) == 2 else ...
        self.scorecard_ = learn_scorecard(table, y, monotone=self.monotone, event=event, **options)

    def _model(self) -> TableScorecard:
        return self.scorecard_
