"""Nested types that tests, proofs and benchmarks share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from aether import domains as d


@dataclass(frozen=True)
class Num:
    value: Annotated[int, range(-5, 20)]


@dataclass(frozen=True)
class Var:
    name: Literal["a", "b", "c"]


@dataclass(frozen=True)
class Binary:
    op: Literal["+", "-", "*", "/"]
    left: Term
    right: Term


@dataclass(frozen=True)
class Call:
    args: list[Term]
    pure: bool


Term = Num | Var | Binary | Call


@dataclass(frozen=True)
class Circle:
    radius: Annotated[int, range(5)]


@dataclass(frozen=True)
class Square:
    side: Annotated[int, range(3)]
    filled: bool


@dataclass(frozen=True)
class Topic:
    title: str
    subtopics: tuple[Topic, ...]


QUERIES = {
    "<start>": ["select <column> where <condition>"],
    "<condition>": ["<test>", "<test> and <condition>", "(<condition>) or <condition>", "not <condition>"],
    "<test>": ["<column> <op> <number>"],
    "<column>": ["zip", "age", "id", "size"],
    "<op>": ["<", ">", "="],
    "<number>": ["<digit>", "<digit><number>"],
    "<digit>": list("0123456789"),
}
Query = d.Grammar(QUERIES)


def terms_in(term):
    yield term
    for child in (term.left, term.right) if isinstance(term, Binary) else getattr(term, "args", ()):
        yield from terms_in(child)
