"""The saved form of a certificate: versioned JSON with a checksum. docs/format.md describes it."""

from __future__ import annotations

import hashlib
import json
import math
import reprlib
import sys
from collections.abc import Hashable
from typing import Any

from aether._errors import FormatError
from aether._language.conditions import NEGATION, Condition
from aether._language.expressions import ARITY, Expression
from aether._limits import MAX_LABELS, MAX_RULES
from aether._rules.certificate import Certificate, Rule
from aether.domains._schema import (
    domain_from_data,
    domain_to_data,
    parse,
    reading,
    value_from_data,
    value_to_data,
)

VERSION = 1
_DEEPEST_EXPRESSION = 100
_MOST_BITS = 1e9  # of one condition; far above the price of any point, and safe to add up
_MOST_EXPANDED_NODES = 5_000_000


def _checksum(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, separators=(",", ":")).encode()).hexdigest()


def seal(kind: str, body: dict[str, Any]) -> str:
    """JSON text that names its kind and version and carries a checksum. List items get a line each."""

    def spelt(value: object) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict | list):
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    body = {"format": f"aether {kind}", "version": VERSION, **body}
    entries = (body | {"sha256": _checksum(body)}).items()
    return "{\n" + ",\n".join(f' "{key}": {spelt(value)}' for key, value in entries) + "\n}\n"


def unseal(kind: str, text: str | bytes) -> dict[str, Any]:
    body = parse(text)
    if not isinstance(body, dict) or body.get("format") != f"aether {kind}":
        raise FormatError(f'its "format" is not "aether {kind}"')
    if body["version"] != VERSION:
        raise FormatError(
            f"it has version {reprlib.repr(body['version'])} and this aether reads {VERSION}; upgrade aether"
        )
    if body.pop("sha256") != _checksum(body):
        raise FormatError("it was edited or damaged after it was saved: its checksum does not match")
    return body


def certificate_to_json(certificate: Certificate[Any, Any]) -> str:
    places: dict[Expression, int] = {}
    nodes: list[list[Any]] = []

    def place(expression: Expression) -> int:
        if expression not in places:
            nodes.append([expression.op, float(expression.k), *map(place, expression.args)])
            places[expression] = len(nodes) - 1
        return places[expression]

    def saved(c: Condition) -> dict[str, Any]:
        return {
            "text": c.text,
            "expression": place(c.expression),
            "operator": c.operator,
            "constants": c.constants,
            "bits": c.bits,
        }

    rules = [
        {
            "label": certificate.labels.index(rule.label),
            "conditions": list(map(saved, rule.conditions)),
            "counts": rule.counts,
        }
        for rule in certificate.rules
    ]
    body = {
        "domain": domain_to_data(certificate.domain),
        "labels": list(map(value_to_data, certificate.labels)),
        "default": {
            "label": certificate.labels.index(certificate.default),
            "counts": certificate.default_counts,
        },
        "rules": rules,
        "expressions": nodes,
        **{
            name: getattr(certificate, name) for name in ("independent", "proven_shortest", "capped", "notes")
        },
    }
    return seal("certificate", body)


def _require(holds: bool, what: str, value: object) -> None:
    if not holds:
        raise FormatError(f"{reprlib.repr(value)} is not {what}")


def _index(value: Any, size: int, what: str) -> int:
    _require(type(value) is int and 0 <= value < size, f"the index of {what}", value)
    return int(value)


def _number(value: Any, least: float = -sys.float_info.max, most: float = sys.float_info.max) -> float:
    _require(type(value) in (int, float) and least <= value <= most, "a number in range", value)
    return float(value)


def _expressions(nodes: Any, slots: int) -> tuple[list[Expression], list[int]]:
    """Each expression, and its size when shared parts are written out."""
    built: list[Expression] = []
    sizes: list[int] = []
    depths: list[int] = []
    for op, k, *args in nodes:
        places = [_index(arg, len(built), "an earlier expression") for arg in args]
        _require(op in ARITY, "an operation", op)
        fits = len(args) > (op == "among") if ARITY[op] is None else len(args) == ARITY[op]
        _require(fits, f"the arguments of {op}", args)
        _require(op != "slot" or _number(k) in range(slots), "a slot of the domain", k)
        _require(op != "modulo" or _number(k) > 0, "a modulus", k)
        built.append(Expression(op, tuple(built[place] for place in places), _number(k)))
        sizes.append(1 + sum(sizes[place] for place in places))
        depths.append(1 + max((depths[place] for place in places), default=0))
        if depths[-1] > _DEEPEST_EXPRESSION:
            raise FormatError(f"an expression is nested deeper than the limit of {_DEEPEST_EXPRESSION}")
    return built, sizes


def _condition(data: Any, expressions: list[Expression]) -> Condition:
    operator, constants, text = data["operator"], tuple(map(_number, data["constants"])), data["text"]
    _require(operator in NEGATION, "an operator", operator)
    _require(
        len(constants) == 1 or (operator.endswith("in") and len(constants) > 1),
        f"the constants of {operator}",
        constants,
    )
    _require(isinstance(text, str) and text.isprintable(), "one line of text", text)
    expression = expressions[_index(data["expression"], len(expressions), "an expression")]
    return Condition(expression, operator, constants, text, _number(data["bits"], 0, _MOST_BITS))


def certificate_from_json(text: str | bytes) -> Certificate[object, Hashable]:
    with reading("certificate"):
        body = unseal("certificate", text)
        domain, labels = domain_from_data(body["domain"]), tuple(map(value_from_data, body["labels"]))
        _require(
            len(set(labels)) == len(labels) <= MAX_LABELS, f"up to {MAX_LABELS:,} different labels", labels
        )
        _require(len(body["rules"]) <= MAX_RULES, f"up to {MAX_RULES:,} rules", len(body["rules"]))
        expressions, sizes = _expressions(body["expressions"], len(domain.slots))
        shared: dict[str, Condition] = {}

        def rule(data: Any, conditions: Any) -> Rule[Hashable]:
            counts = tuple(_number(count, 0) for count in data["counts"])
            _require(len(counts) in (0, len(labels)), "one count a label", counts)
            _require(math.isfinite(2 * sum(counts)), "counts that can be added up", counts)
            tests = tuple(shared.setdefault(repr(each), _condition(each, expressions)) for each in conditions)
            return Rule(tests, labels[_index(data["label"], len(labels), "a label")], counts)

        default, rules = (
            rule(body["default"], ()),
            tuple(rule(data, data["conditions"]) for data in body["rules"]),
        )
        _require(
            all(each.conditions for each in rules),
            "a list of rules that each have a condition",
            body["rules"],
        )
        used = {condition["expression"] for data in body["rules"] for condition in data["conditions"]}
        if sum(sizes[place] for place in used) > _MOST_EXPANDED_NODES:
            raise FormatError(f"its expressions have more parts than the limit of {_MOST_EXPANDED_NODES:,}")
        _require(body["capped"] in (None, "rules", "conditions", "time"), "a cap", body["capped"])
        marks = bool(body["independent"]), bool(body["proven_shortest"])
        notes = tuple(map(str, body["notes"]))
        return Certificate(
            domain, labels, default.label, rules, default.counts, *marks, body["capped"], notes
        )
