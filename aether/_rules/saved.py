"""The saved form of a certificate: versioned JSON with a checksum. docs/format.md describes it."""

from __future__ import annotations

import hashlib
import json
import math
import reprlib
from collections.abc import Hashable
from typing import Any

import attrs

from aether._errors import FormatError
from aether._limits import MAX_LABELS, MAX_RULES
from aether._rules.decision_list import DecisionList, Rule
from aether._rules.model import Model
from aether._rules.profile import Profile
from aether._rules.saved_conditions import ConditionReader, ConditionWriter, index, number, require
from aether._rules.version_1 import migrated
from aether.domains._base import Domain
from aether.domains._data import value_from_data, value_to_data
from aether.domains._schema import domain_from_data, domain_to_data, parse, reading

VERSION = 2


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


def read_model(body: dict[str, Any]) -> tuple[Domain[object], tuple[Hashable, ...]]:
    """The domain and labels of a saved model, once what all models share has been checked."""
    labels = tuple(map(value_from_data, body["labels"]))
    require(len(set(labels)) == len(labels) <= MAX_LABELS, f"up to {MAX_LABELS:,} different labels", labels)
    require(len(body["rules"]) <= MAX_RULES, f"up to {MAX_RULES:,} rules", len(body["rules"]))
    require(
        all(rule["conditions"] for rule in body["rules"]), "rules that each have a condition", body["rules"]
    )
    require(body["capped"] in (None, "rules", "conditions", "time"), "a cap", body["capped"])
    return domain_from_data(body["domain"]), labels


def read_counts(data: Any, label_count: int) -> tuple[float, ...]:
    counts = tuple(number(count, 0) for count in data)
    require(len(counts) in (0, label_count), "one count a label", counts)
    require(math.isfinite(2 * sum(counts)), "counts that can be added up", counts)
    return counts


def profiles_to_data(model: Model[Any, Any]) -> dict[str, Any]:
    return {"profiles": list(map(attrs.asdict, model.profiles))} if model.profiles else {}


def read_profiles(body: dict[str, Any], domain: Domain[object]) -> tuple[Profile, ...]:
    def profile(data: Any) -> Profile:
        place = index(data["slot"], len(domain.slots), "a slot")
        marks, shares = (
            tuple(map(number, data["marks"])),
            tuple(number(each, 0, 1) for each in data["shares"]),
        )
        require(len(marks) == len(shares), "one share a mark", shares)
        return Profile(place, number(data["rows"], 0), number(data["missing"], 0, 1), marks, shares)

    return tuple(map(profile, body.get("profiles", ())))


def certificate_to_json(certificate: DecisionList[Any, Any]) -> str:
    saved = ConditionWriter(certificate.domain)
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
        "expressions": saved.expressions,
        **{
            name: getattr(certificate, name) for name in ("independent", "proven_shortest", "capped", "notes")
        },
    }
    return seal("certificate", body | profiles_to_data(certificate))


def certificate_from_json(text: str | bytes) -> DecisionList[object, Hashable]:
    with reading("certificate"):
        body = unseal("certificate", text)
        domain, labels = read_model(body)
        read = ConditionReader(domain, body["expressions"])

        def rule(data: Any, conditions: Any) -> Rule[Hashable]:
            counts = read_counts(data["counts"], len(labels))
            tests = (
                migrated(read(c), c["text"], domain) if body["version"] == 1 else read(c) for c in conditions
            )
            return Rule(tuple(tests), labels[index(data["label"], len(labels), "a label")], counts)

        default = rule(body["default"], ())
        rules = tuple(rule(data, data["conditions"]) for data in body["rules"])
        marks = bool(body["independent"]), bool(body["proven_shortest"])
        notes = tuple(map(str, body["notes"]))
        return DecisionList(
            domain,
            labels,
            default.label,
            rules,
            default.counts,
            *marks,
            body["capped"],
            notes,
            profiles=read_profiles(body, domain),
        )
