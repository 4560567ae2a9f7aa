"""Rules or a scorecard: read from a file, and as `--json` prints them."""

from collections.abc import Hashable
from pathlib import Path

from aether._errors import FormatError
from aether._models.certificate import Certificate
from aether._models.scorecard import AnyModel, Scorecard
from aether._rules.model import Y
from aether.domains._base import X
from aether.domains._data import value_to_data
from aether.domains._schema import parse, reading


def read_model(path: str) -> AnyModel:
    """Saved rules or a saved scorecard, whichever the file holds."""
    text = Path(path).read_bytes()
    try:
        with reading("certificate"):
            body = parse(text)
        is_card = isinstance(body, dict) and body.get("format") == "aether scorecard"
        return Scorecard.from_json(text) if is_card else Certificate.from_json(text)
    except FormatError as error:
        raise FormatError(f"cannot read {path}: {error}") from None


def read_rules(path: str) -> Certificate[object, Hashable]:
    model = read_model(path)
    if isinstance(model, Scorecard):
        raise FormatError(f"{path} holds a scorecard, and this command takes a list of rules")
    return model


def _certificate_json(certificate: Certificate[X, Y]) -> dict[str, object]:
    def outcome(label: object, counts: tuple[float, ...]) -> dict[str, object]:
        right = counts[certificate.labels.index(label)] if counts else 0
        return {"label": value_to_data(label), "rows": sum(counts), "wrong": sum(counts) - right}

    rules = [
        outcome(rule.label, rule.counts) | {"conditions": list(map(str, rule.conditions))}
        for rule in certificate.rules
    ]
    marks = ("bits", "condition_count", "proven_shortest", "capped", "notes")
    default = outcome(certificate.default, certificate.default_counts)
    return {"default": default, "rules": rules, **{name: getattr(certificate, name) for name in marks}}


def _scorecard_json(card: Scorecard[X, Y]) -> dict[str, object]:
    rules = [
        {"points": rule.points, "rows": sum(rule.counts), "conditions": list(map(str, rule.conditions))}
        for rule in card.rules
    ]
    marks = ("unit", "offsets", "head_starts", "threshold", "condition_count", "capped", "notes")
    risks = (
        [{"total": total, "chance": risk} for total, risk in card.risk_table().items()]
        if card.is_binary
        else []
    )
    return {
        "scored": list(map(value_to_data, card.scored)),
        "rules": rules,
        "risks": risks,
        **{name: getattr(card, name) for name in marks},
    }


def model_json(model: AnyModel) -> dict[str, object]:
    """Unlike the saved form, this cannot be loaded."""
    return _scorecard_json(model) if isinstance(model, Scorecard) else _certificate_json(model)
