"""Saved certificates and scorecards: versioned JSON with a checksum. docs/format.md describes it."""

from __future__ import annotations

import hashlib
import json
import math
import reprlib
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar, get_args

import attrs

from aether._errors import FormatError
from aether._language.conditions import Condition
from aether._language.named import bound, names_called
from aether._limits import MAX_LABELS, MAX_RULES
from aether._rules.decision_list import DecisionList, Rule
from aether._rules.model import Cap, Y
from aether._rules.point_sum import MOST_POINTS, PointSum, ScoreRule
from aether._rules.profile import Profile
from aether._rules.saved_conditions import ConditionReader, ConditionWriter, index, number, require
from aether._rules.version_1 import migrated
from aether.domains._base import X
from aether.domains._data import value_from_data, value_to_data
from aether.domains._functions import Functions, checked_functions, require_functions
from aether.domains._schema import domain_from_data, domain_to_data, parse, reading
from aether.domains._table import Table

L = TypeVar("L", bound=DecisionList[object, Hashable])
P = TypeVar("P", bound=PointSum[object, Hashable])
M = TypeVar("M", bound=DecisionList[object, Hashable] | PointSum[object, Hashable])

VERSION = 2
_LIST_FIELDS = ("independent", "proven_shortest", "capped", "notes")
_CARD_FIELDS = ("unit", "offsets", "head_starts", "counts", "usual_totals", "capped", "notes")


def _checksum(body: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(body, separators=(",", ":")).encode()).hexdigest()


def seal(kind: str, body: Mapping[str, object]) -> str:
    """JSON text that names its kind and version and carries a checksum. List items get a line each."""

    def spelt(value: object) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict | list):
            return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n ]"
        return json.dumps(value)

    body = {"format": f"aether {kind}", "version": VERSION, **body}
    entries = {**body, "sha256": _checksum(body)}.items()
    return "{\n" + ",\n".join(f' "{key}": {spelt(value)}' for key, value in entries) + "\n}\n"


def unseal(kind: str, text: str | bytes) -> dict[str, Any]:
    """The body of `seal`'s text, whose "version" may be an earlier one."""
    body = parse(text)
    if not isinstance(body, dict) or body.get("format") != f"aether {kind}":
        raise FormatError(f'its "format" is not "aether {kind}"')
    if body["version"] not in range(1, VERSION + 1):
        raise FormatError(
            f"it has version {reprlib.repr(body['version'])} and this aether reads up to {VERSION}; "
            "upgrade aether"
        )
    if body.pop("sha256") != _checksum(body):
        raise FormatError("it was edited or damaged after it was saved: its checksum does not match")
    return body


def _rule_to_data(
    rule: Rule[Y] | ScoreRule, write: ConditionWriter, labels: Sequence[Y]
) -> dict[str, object]:
    outcome = {"label": labels.index(rule.label)} if isinstance(rule, Rule) else {"points": rule.points}
    return {**outcome, "conditions": list(map(write, rule.conditions)), "counts": rule.counts}


def _sealed(
    kind: str, model: DecisionList[X, Y] | PointSum[X, Y], own: Mapping[str, object], fields: Sequence[str]
) -> str:
    write = ConditionWriter(model.domain)
    body = {
        "domain": domain_to_data(model.domain),
        "labels": list(map(value_to_data, model.labels)),
        **own,
        "rules": [_rule_to_data(rule, write, model.labels) for rule in model.rules],
        "expressions": write.expressions,
        **{name: getattr(model, name) for name in fields},
    }
    profiles = {"profiles": list(map(attrs.asdict, model.profiles))} if model.profiles else {}
    return seal(kind, body | profiles)


def certificate_to_json(model: DecisionList[X, Y]) -> str:
    default = {"label": model.labels.index(model.default), "counts": model.default_counts}
    return _sealed("certificate", model, {"default": default}, _LIST_FIELDS)


def scorecard_to_json(card: PointSum[X, Y]) -> str:
    return _sealed("scorecard", card, {"scored": list(map(card.labels.index, card.scored))}, _CARD_FIELDS)


class _ModelReader:
    """What all saved models share, checked as it is read. Use it inside `reading`."""

    def __init__(self, body: dict[str, Any]) -> None:
        labels, rules = tuple(map(value_from_data, body["labels"])), body["rules"]
        require(
            len(set(labels)) == len(labels) <= MAX_LABELS, f"up to {MAX_LABELS:,} different labels", labels
        )
        require(len(rules) <= MAX_RULES, f"up to {MAX_RULES:,} rules", len(rules))
        require(all(rule["conditions"] for rule in rules), "rules that each have a condition", rules)
        require(body["capped"] in (None, *get_args(Cap)), "a cap", body["capped"])
        self.labels: tuple[Hashable, ...] = labels
        self.domain, self.notes = domain_from_data(body["domain"]), tuple(map(str, body["notes"]))
        self.profiles = tuple(map(self._profile, body.get("profiles", ())))
        self._read, self._version = ConditionReader(self.domain, body["expressions"]), body["version"]

    def label(self, data: object) -> Hashable:
        return self.labels[index(data, len(self.labels), "a label")]

    def counts(self, data: Any) -> tuple[float, ...]:
        counts = tuple(number(count, 0) for count in data["counts"])
        require(len(counts) in (0, len(self.labels)), "one count a label", counts)
        require(math.isfinite(2 * sum(counts)), "counts that can be added up", counts)
        return counts

    def conditions(self, rule: Any) -> tuple[Condition, ...]:
        if self._version == 1:
            return tuple(migrated(self._read(each), each["text"], self.domain) for each in rule["conditions"])
        return tuple(map(self._read, rule["conditions"]))

    def _profile(self, data: Any) -> Profile:
        place = index(data["slot"], len(self.domain.slots), "a slot")
        marks = tuple(map(number, data["marks"]))
        shares = tuple(number(each, 0, 1) for each in data["shares"])
        require(len(marks) == len(shares), "one share a mark", shares)
        return Profile(place, number(data["rows"], 0), number(data["missing"], 0, 1), marks, shares)


def certificate_from_json(kind: type[L], text: str | bytes, features: Functions | None) -> L:
    with reading("certificate"):
        read = _ModelReader(body := unseal("certificate", text))
        model = kind(
            read.domain,
            read.labels,
            default=read.label(body["default"]["label"]),
            rules=tuple(
                Rule(read.conditions(r), read.label(r["label"]), read.counts(r)) for r in body["rules"]
            ),
            default_counts=read.counts(body["default"]),
            independent=bool(body["independent"]),
            proven_shortest=bool(body["proven_shortest"]),
            capped=body["capped"],
            notes=read.notes,
            profiles=read.profiles,
        )
    return _with_functions(model, features)


def scorecard_from_json(kind: type[P], text: str | bytes, features: Functions | None) -> P:
    with reading("scorecard"):
        read = _ModelReader(body := unseal("scorecard", text))
        least, greatest = body["usual_totals"]
        is_range = type(least) is type(greatest) is int and -MOST_POINTS <= least <= greatest <= MOST_POINTS
        require(is_range, "a range of totals", body["usual_totals"])
        card = kind(
            read.domain,
            read.labels,
            scored=tuple(map(read.label, body["scored"])),
            rules=tuple(
                ScoreRule(read.conditions(r), tuple(r["points"]), read.counts(r)) for r in body["rules"]
            ),
            unit=number(body["unit"]),
            offsets=tuple(map(number, body["offsets"])),
            head_starts=tuple(body["head_starts"]),
            counts=read.counts(body),
            usual_totals=(least, greatest),
            capped=body["capped"],
            notes=read.notes,
            profiles=read.profiles,
        )
    return _with_functions(card, features)


def _with_functions(model: M, given: Functions | None) -> M:
    """Joined to its features that are written in Python. An `InputError` names one that is not given."""
    functions, domain = checked_functions(given), model.domain
    if isinstance(domain, Table) and domain.computed:
        require_functions(set(domain.computed) & set(model.columns), functions)
        model = attrs.evolve(model, domain=domain._computing(functions))
    if not (names := names_called(chain.from_iterable(model._conjunctions))):
        return model
    require_functions(names, functions)
    rules = tuple(
        attrs.evolve(rule, conditions=tuple(bound(each, functions, domain) for each in rule.conditions))
        for rule in model.rules
    )
    return attrs.evolve(model, rules=rules)  # type: ignore[arg-type]
