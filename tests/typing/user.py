"""A user's program, for mypy only. Each `type: ignore` is an error that must be reported."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal, assert_type

from duckdb import DuckDBPyRelation
from hypothesis.strategies import SearchStrategy

import aether
from aether import (
    Certificate,
    Contradiction,
    ObservationSet,
    Partition,
    Ratio,
    Tally,
    Verification,
    strategies,
)
from aether import domains as d
from aether.domains import Domain


@dataclass(frozen=True)
class Request:
    role: Literal["admin", "guest"]
    signed: bool


def values_have_their_types() -> None:
    die = d.Integers(1, 6)
    assert_type(die.lo, int | None)
    assert_type(die.count, int | None)
    assert_type(d.of(Request), Domain[Request])
    assert_type(d.Reals().validate("anything"), float)
    assert_type(d.Dates(date(2024, 1, 1)).sample(1), list[date])
    assert_type(d.Maybe(d.Ordinal("abc")).sample(1), list[str | None])
    assert_type(d.Vector(die, 2).sample(1), list[tuple[int, ...]])
    assert_type(d.ListOf(d.Cyclic([1.5]), max_size=2).sample(1), list[tuple[float, ...]])
    assert_type(d.BagOf(die, size=2).sample(1), list[tuple[int, ...]])
    assert_type(d.SetOf(d.of(Request), size=2).sample(1), list[frozenset[Request]])
    assert_type(list(d.Grid(d.Nominal("XO"), 3, 3)), list[tuple[tuple[str, ...], ...]])
    assert_type(d.from_json("{}"), Domain[object])
    d.Integers("1", 6)  # type: ignore[arg-type]
    d.Vector(int, 2)  # type: ignore[arg-type]


def a_contradiction_must_be_handled(pairs: list[tuple[Request, str]]) -> None:
    seen = aether.observe(d.of(Request), pairs)
    assert_type(seen, ObservationSet[Request, str] | Contradiction[Request, str])
    assert_type(
        seen.observe(*pairs[0]).join(seen), ObservationSet[Request, str] | Contradiction[Request, str]
    )
    maybe = aether.learn(seen)
    assert_type(maybe, Certificate[Request, str] | Contradiction[Request, str])
    maybe(pairs[0][0])  # type: ignore[operator]
    aether.ceiling(seen)  # type: ignore[arg-type]
    if isinstance(seen, Contradiction):
        assert_type((seen.point, seen.labels), tuple[Request, tuple[str, str]])
        return
    rules = aether.learn(seen)
    assert_type(rules, Certificate[Request, str])
    assert_type(aether.recompress(aether.repair(rules, seen), seen), Certificate[Request, str])
    assert_type(aether.verify(rules, seen), Verification[Request, str])
    assert_type(aether.diagnose(seen).verdict, Literal["enough", "too few labels", "wrong type"])


def certificates_keep_both_types(pairs: list[tuple[int, bool]], other: ObservationSet[str, bool]) -> None:
    counts = aether.tally(d.Integers(), pairs)
    assert_type(counts + counts, Tally[int, bool])
    rules = aether.learn(
        counts, max_rules=3, language=aether.Language(without=["lines"], named={"y": "x * x"})
    )
    assert_type(rules(1), bool)
    assert_type(rules.predict([1]), list[bool])
    assert_type((rules.default, rules.rules[0].label, rules.bits), tuple[bool, bool, float])
    assert_type(rules.rules[0].conditions[0].text, str)
    assert_type(aether.occam_bound(rules), float)
    assert_type(Certificate.from_json(rules.to_json()), Certificate[object, Hashable])
    assert_type(aether.learn_table({"a": [1]}, "a"), Certificate[Mapping[str, object], Hashable])
    rules("1")  # type: ignore[arg-type]
    rules.to_sql("oracle")  # type: ignore[arg-type]
    rules.default = False  # type: ignore[misc]
    counts.observe(1, "yes")  # type: ignore[arg-type]
    aether.repair(rules, other)  # type: ignore[misc]
    aether.learn_table({"a": [1]}, "a", max_rule=1)  # type: ignore[call-arg]


def discovery_keeps_both_types(allowed: Callable[[Request], bool]) -> None:
    assert_type(aether.discover(allowed, d.of(Request)).certificate, Certificate[Request, bool])


def a_refusal_must_be_handled(answers: list[str], edges: list[tuple[int, int]]) -> None:
    assert_type(aether.orbit_error_bound(3, 2), int | None)
    assert_type(aether.certified_precision_bound(3, 2, 2), Ratio | None)
    assert_type(aether.audit(answers).error_floor, int)
    float(aether.certified_error_floor(3, 2))  # type: ignore[arg-type]
    partition = Partition.from_map("aab")
    assert_type(partition, Partition)
    assert_type(Partition.from_edges(2, edges), Partition | None)
    partition.join(partition.join(partition))  # type: ignore[arg-type]


def an_audit_in_an_engine_has_its_own_type(relation: DuckDBPyRelation, scores: list[float]) -> None:
    assert_type(aether.audit(relation, gold=["a"]), aether.TableAudit)
    assert_type(aether.audit(scores), aether.Audit)
    aether.audit(relation, by=["a"])  # type: ignore[call-overload]
    assert_type(aether.resolve(["a"], ["x"], scores).total, float)


def strategies_keep_their_types() -> None:
    labels = ["a", "b"]
    assert_type(strategies.values(d.Reals()), SearchStrategy[float])
    assert_type(strategies.domains(), SearchStrategy[Domain[object]])
    assert_type(strategies.certificates(d.Integers(), labels), SearchStrategy[Certificate[int, str]])


def the_ends_of_a_proof_must_be_told_apart(rules: Certificate[int, str], old: Callable[[int], str]) -> None:
    end = aether.prove(rules.restated(), old)
    print(end.point)  # type: ignore[union-attr, misc]
    if end:
        assert_type(end, aether.Proved)
    elif isinstance(end, aether.Counterexample):
        assert_type(end.point, int)
    else:
        assert_type(end.reason, str)


def a_scorecard_and_its_evaluation_are_typed(path: str) -> None:
    card = aether.learn_scorecard(path, "late", monotone={"age": 1, "income": "decreasing"})
    assert_type(card, aether.Scorecard[Mapping[str, object], Hashable])
    assert_type(card.explain({"age": 30}).totals, dict[Hashable, int])
    card.to_sql(output="odds")  # type: ignore[arg-type]
    found = aether.evaluate(card, path, "late")
    assert_type(found.accuracy, float)
    print(found.auc + 1)  # type: ignore[operator]
