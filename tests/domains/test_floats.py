import math
from typing import Annotated

import pytest
from hypothesis import find
from hypothesis import strategies as st

from aether import Certificate, DomainError, discover, learn, observe, strategies
from aether import domains as d


def test_an_open_range_is_probed_at_nan_and_infinity_where_the_type_allows_them(tmp_path):
    def rounded(x: Annotated[float, d.Floats()]) -> bool:
        return round(x) is not None

    calls = tmp_path / "calls.jsonl"
    found = discover(rounded, budget=120, catch=Exception, save=calls)
    assert set(map(str, found.certificate.rules)) == {
        "raises ValueError if x is NaN",
        "raises OverflowError if x is inf",
        "raises OverflowError if x is -inf",
    }
    resumed = discover(rounded, budget=0, catch=Exception, known=calls)
    assert resumed.certificate(math.nan) == "raises ValueError"


def test_a_plain_float_is_never_nan():
    found = discover(math.isnan, d.of(float), 60)
    assert found.certificate.labels == (False,) and found.assumptions == ("x is not NaN",)


def test_rules_on_nan_survive_saving_reading_and_export():
    domain = d.Record(level=d.Floats(0, 9), readings=d.ListOf(d.Floats(), 2))
    values = domain.sample(200)
    labels = [math.isnan(each.level) and len(each.readings) < 2 for each in values]
    rules = learn(observe(domain, zip(values, labels, strict=True)))
    assert "level is NaN" in str(rules) and "missing" not in str(rules)
    loaded, exported = Certificate.from_json(rules.to_json()), {}
    exec(rules.to_python(), exported)
    assert loaded.domain == domain and str(loaded) == str(rules)
    assert loaded.predict(values) == list(map(exported["predict"], values)) == labels
    assert Certificate.from_text(str(rules), domain).predict(values) == labels


def test_strategies_make_nan_and_are_typed_by_it():
    assert math.isnan(find(strategies.values(d.Floats(0, 1)), math.isnan))
    found = discover(math.isnan, st.floats(0, 1) | st.just(math.nan), 30)
    assert list(map(str, found.certificate.rules)) == ["True if x is NaN"]


@pytest.mark.parametrize("make", [d.Maybe, lambda floats: d.of(Annotated[float, floats] | None)])
def test_none_beside_nan_is_refused(make):
    with pytest.raises(DomainError, match="None cannot be told from NaN"):
        make(d.Floats())
