"""Grammars and recursive classes: what is read, what is refused, and what is found."""

from __future__ import annotations

import abc
import enum
import re
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, TypedDict

import attrs
import pytest

from aether import Certificate, DomainError, InputError, discover, learn, observe, verify
from aether import domains as d
from tests.nested import Binary, Num, Query, Term, Var, terms_in

SUMS = {"<start>": ["<start>+<start>", "<n>"], "<n>": ["1", "2"]}
Colour = enum.Enum("Colour", "RED BLACK")


def grammar(**rules):
    return d.Grammar({f"<{name}>": expansions for name, expansions in rules.items()})


@pytest.mark.parametrize(
    ("domain", "inside", "outside"),
    [
        (grammar(start=["<start>a", "b"]), "baaa", "ab"),
        (grammar(start=["<start>", "<e><start><e>", "x"], e=[""]), "x", "xx"),
        (grammar(start=["(<start>)<start>", ""]), "(())()", "(()"),
        (grammar(start=["a < b", ("<c>>", {"prob": 0.5})], c=["é\\", "/", '"', "\n", "😀"]), "é\\>", "a <b"),
        (d.Grammar(SUMS, start="<n>"), "2", "1+1"),
        (d.Grammar({"<start>": ["<c>", "<c><start>"], "<c>": ["a"]}, max_size=1000), "a" * 300, "a" * 1001),
    ],
)
def test_any_context_free_grammar_is_parsed_and_drawn_from(domain, inside, outside):
    assert (inside in domain, outside in domain) == (True, False)
    assert all(type(text) is str and text in domain for text in domain.sample(12))


def test_an_ambiguous_text_has_one_tree_in_discovery_and_in_prediction():
    found = discover(lambda text: text.startswith("1+2"), d.Grammar(SUMS, max_size=11), 40)
    assert verify(found.certificate, observe(found.observations.domain, list(found.observations)))


def test_a_small_grammar_is_listed_without_repeats_and_learned_exactly():
    domain = grammar(start=["<a><a>-<n>"], a=["", "x"], n=["1", "10"])
    assert (domain.count, list(domain)[:3]) == (6, ["-1", "-10", "x-1"])
    found = discover(lambda text: text.endswith("10"), domain)
    assert (found.exact, found.certificate.condition_count) == (True, 1)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: grammar(start=["<a>"]), "<start> uses <a>, which the grammar does not define"),
        (lambda: grammar(start=["x", "<a>"], a=["(<a>)"]), "<a> never ends"),
        (lambda: grammar(begin=["x"]), "has no <start>"),
        (lambda: grammar(start="abc"), "give a list"),
        (lambda: grammar(start=[]), "at least one expansion"),
        (lambda: grammar(start=[3]), "not text"),
        (lambda: d.Grammar({"start": ["x"]}), "write it as '<name>'"),
        (lambda: d.Grammar(["<start>"]), "not a grammar"),
        (lambda: d.Grammar(SUMS, max_size=10**6), "the limit is 1,000"),
        (
            lambda: grammar(start=["<s0>"], **{f"s{n}": [f"<s{n + 1}>" * 2] for n in range(60)}, s60=["x"]),
            "shortest text",
        ),
        (lambda: grammar(start=["<s0>"], **{f"s{n}": [f"<s{n + 1}>"] for n in range(999)}), "limit of 200"),
        (lambda: d.Grammar(SUMS).validate("1+3"), "leaves the grammar at character 3"),
        (lambda: d.Grammar(SUMS).validate("1+"), "ends too soon"),
        (lambda: d.Grammar(SUMS).validate("1+" * 10**5), "at most 200 characters"),
        (lambda: d.from_json('{"type": "Grammar", "rules": {"<start>": ["<a>"]}}'), "does not define"),
    ],
)
def test_a_faulty_grammar_is_refused_with_its_cause(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_threshold_inside_a_symbol_is_found_to_the_last_digit():
    def fails(query):
        return any(int(number) > 43 for number in re.findall(r"zip . (\d+)", query))

    found = discover(fails, Query, 110, examples=["select id where zip = 90"])
    (rule,) = found.certificate.rules
    assert re.search(" <test> has <column> = zip and <number> (> 43|>= 44)$", str(rule))
    with pytest.raises(InputError, match="SQL"):
        found.certificate.to_sql()


def test_a_node_is_reached_at_any_depth_and_speaks_of_its_children():
    def fails(term: Term):
        return any(isinstance(t, Binary) and t.op == "/" and t.right == Num(0) for t in terms_in(term))

    rules = discover(fails, budget=150, examples=[Binary("/", Var("a"), Num(0))]).certificate
    deep, harmless = Binary("/", Num(1), Num(0)), Binary("/", Num(0), Num(1))
    for _ in range(150):
        deep, harmless = Binary("+", Var("b"), deep), Binary("*", harmless, Num(0))
    assert Certificate.from_json(rules.to_json()).predict([deep, harmless]) == [True, False]


def test_the_keys_of_json_come_from_the_observations():
    orders = [
        {"total": n * 7 % 100, "lines": [{"gift": n % 3 == 0}], "note": "x" * (n % 5)} for n in range(150)
    ]
    seen = observe(d.Json(), [(x, x["total"] > 60 and x["lines"][0]["gift"]) for x in orders])
    rules = learn(seen)
    assert rules.condition_count <= 2
    assert rules.predict([{"total": 99, "lines": [{"gift": gift}]} for gift in (True, False)]) == [
        True,
        False,
    ]


class Shape(abc.ABC):  # noqa: B024
    pass


@attrs.frozen
class Dot(Shape):
    colour: Colour


@attrs.frozen
class Group(Shape):
    _parts: Annotated[tuple[Shape, ...], range(1, 3)]


class Link(NamedTuple):
    weight: Annotated[float, (0, 1)] | Literal["none"]
    rest: Link | None


@dataclass
class Folder:
    children: dict[str, Folder]
    sizes: list[int] | None

    def __post_init__(self):
        if self.sizes == []:
            raise ValueError


@pytest.mark.parametrize("cls", [Shape, Link, Folder])
def test_a_function_gets_instances_of_its_own_classes(cls):
    found = discover(lambda x: len(repr(x)) > 60 if isinstance(x, cls) else 1 / 0, d.of(cls), 20)
    values, labels = zip(*found.observations, strict=True)
    assert Certificate.from_json(found.certificate.to_json()).predict(values) == list(labels)


def test_a_class_made_inside_a_function_may_name_itself():
    @dataclass
    class Cell:
        rest: Cell | None

    assert Cell(Cell(None)) in d.of(Cell)


@dataclass
class Loop:
    again: Loop


@dataclass
class Bag:
    others: frozenset[Bag]


class Nest(TypedDict):
    inner: list[Nest]


@pytest.mark.parametrize(
    ("cls", "message"), [(Loop, "Loop never ends"), (Bag, "Bag.others cannot be part"), (Nest, "use d.Json")]
)
def test_a_class_that_cannot_be_read_is_named(cls, message):
    with pytest.raises(DomainError, match=message):
        d.of(cls)


def test_a_value_past_a_limit_or_of_another_type_is_refused():
    circular, doubled = [], Num(0)
    circular.append(circular)
    for _ in range(60):
        doubled = Binary("+", doubled, doubled)
    with pytest.raises(DomainError, match="limit of 100,000 nodes and 200 levels"):
        d.Json().validate(circular)
    with pytest.raises(DomainError, match=r"Num\.value cannot be 77"):
        d.of(Term).validate(Binary("+", Num(77), Var("a")))
