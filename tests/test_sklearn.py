import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.datasets import load_iris
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from aether.sklearn import CertificateClassifier, ScorecardClassifier


@parametrize_with_checks([CertificateClassifier(), ScorecardClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline_prefers_enough_rules():
    pipeline = make_pipeline(SimpleImputer(), CertificateClassifier())
    search = GridSearchCV(pipeline, {"certificateclassifier__max_rules": [0, 1, 4]}, cv=3)
    search.fit(*load_iris(return_X_y=True))
    assert search.best_params_ == {"certificateclassifier__max_rules": 4}
    assert search.best_score_ > 0.9


def test_every_kind_of_table_gives_the_same_model():
    random = np.random.default_rng(0)
    columns = {"x0": random.integers(0, 50, 300).tolist(), "x1": random.choice(list("pqz"), 300).tolist()}
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    y = [size > 20 and kind != "q" for size, kind in rows]
    tables = [pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns), np.array(rows, object), rows]
    models = [CertificateClassifier().fit(table, y) for table in tables]
    assert len({model.certificate_ for model in models}) == 1
    for model, table in zip(models, tables, strict=True):
        assert model.predict(table).tolist() == y


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_swapped_columns_are_matched_by_name_even_if_scikit_learn_does_not_look(make, monkeypatch):
    monkeypatch.setattr("aether.sklearn.validate_data", lambda *arguments, **options: None)
    a, b = np.random.default_rng(0).random((2, 200))
    model = CertificateClassifier().fit(make({"a": a, "b": b}), a > 0.5)
    assert model.score(make({"b": b, "a": a}), a > 0.5) == 1
