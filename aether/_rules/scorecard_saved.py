"""The saved form of a scorecard. docs/format.md describes it."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from aether._rules.point_sum import MOST_POINTS, PointSum, ScoreRule
from aether._rules.saved import profiles_to_data, read_counts, read_model, read_profiles, seal, unseal
from aether._rules.saved_conditions import ConditionReader, ConditionWriter, index, number, require
from aether.domains._data import value_to_data
from aether.domains._schema import domain_to_data, reading

_PLAIN_FIELDS = ("unit", "offsets", "head_starts", "counts", "usual_totals", "capped", "notes")


def scorecard_to_json(card: PointSum[Any, Any]) -> str:
    saved = ConditionWriter(card.domain)
    rules = [
        {"points": rule.points, "conditions": list(map(saved, rule.conditions)), "counts": rule.counts}
        for rule in card.rules
    ]
    body = {
        "domain": domain_to_data(card.domain),
        "labels": list(map(value_to_data, card.labels)),
        "scored": list(map(card.labels.index, card.scored)),
        "rules": rules,
        "expressions": saved.expressions,
        **{name: getattr(card, name) for name in _PLAIN_FIELDS},
    }
    return seal("scorecard", body | profiles_to_data(card))


def scorecard_from_json(text: str | bytes) -> PointSum[object, Hashable]:
    with reading("scorecard"):
        body = unseal("scorecard", text)
        domain, labels = read_model(body)
        read = ConditionReader(domain, body["expressions"])
        least, greatest = body["usual_totals"]
        is_range = type(least) is type(greatest) is int and -MOST_POINTS <= least <= greatest <= MOST_POINTS
        require(is_range, "a range of totals", body["usual_totals"])

        def rule(data: Any) -> ScoreRule:
            counts = read_counts(data["counts"], len(labels))
            return ScoreRule(tuple(map(read, data["conditions"])), tuple(data["points"]), counts)

        return PointSum(
            domain,
            labels,
            scored=tuple(labels[index(at, len(labels), "a label")] for at in body["scored"]),
            rules=tuple(map(rule, body["rules"])),
            unit=number(body["unit"]),
            offsets=tuple(map(number, body["offsets"])),
            head_starts=tuple(body["head_starts"]),
            counts=read_counts(body["counts"], len(labels)),
            usual_totals=(least, greatest),
            profiles=read_profiles(body, domain),
            capped=body["capped"],
            notes=tuple(map(str, body["notes"])),
        )
