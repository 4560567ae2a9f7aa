"""`aether demo`: a short example of each main job."""

import importlib.util
import os
from collections import Counter
from collections.abc import Callable
from typing import Annotated

import click
import numpy as np

from aether import (
    Certificate,
    Command,
    Contradiction,
    Language,
    audit,
    compare,
    discover,
    learn,
    learn_scorecard,
    observe,
)
from aether._cli.models import model_json
from aether._cli.output import json_option, print_json, progress, say
from aether._discovery.plain_rules import as_a_person_would
from aether.domains._base import X, every_point
from aether.examples import Hand, poker, poker_examples

Part = tuple[str, dict[str, object]]
"""What a person is shown, and what `--json` gives instead."""

# Made up for the demo, in the manner of a small language model.
CAPITALS = {
    "France": "Paris",
    "Austria": "Vienna",
    "Slovakia": "Vienna",
    "Slovenia": "Vienna",
    "Kenya": "Nairobi",
    "Uganda": "Nairobi",
    "Peru": "Lima",
    "Laos": None,
}


def _command(seed: int) -> Part:
    found = discover(Command(["sort", "[-n]", "[-h]", "[-r]", "[-k {0..2}]", os.devnull]), seed=seed)
    return str(found), model_json(found.certificate)


def postage(grams: int, member: bool, express: bool) -> str:
    if express:
        return "courier"
    return "free" if member and grams <= 2000 else "post"


def tidied_postage(grams: int, member: bool, express: bool) -> str:
    if member and grams < 2000 and not express:
        return "free"
    return "courier" if express else "post"


def _compare(seed: int) -> Part:
    found = compare(postage, tidied_postage, budget=200, seed=seed)
    return str(found), model_json(found.certificate)


def to_bytes(n: Annotated[int, range(-(10**9), 10**9)], signed: bool) -> str:
    n.to_bytes(2, "big", signed=signed)
    return "fits"


def _discover(seed: int) -> Part:
    can_prove = importlib.util.find_spec("crosshair") is not None
    found = discover(to_bytes, catch=OverflowError, seed=seed, prove=can_prove)
    hint = "" if can_prove else "\nWith the `prove` extra, a solver proves these rules equal to the code."
    return f"{found}{hint}", model_json(found.certificate) | {"exact": found.exact}


def _scorecard(seed: int) -> Part:
    random, rows = np.random.default_rng(seed), 4000
    income, missed = random.integers(10, 200, rows), random.integers(0, 4, rows)
    home = random.choice(["rents", "owns", "family"], rows)
    log_odds = -3 + 1.5 * (income < 60) + 0.5 * (home == "rents") + 2 * (missed > 1)
    late = np.where(random.random(rows) < 1 / (1 + np.exp(-log_odds)), "late", "repaid")
    card = learn_scorecard({"income": income, "missed payments": missed, "home": home}, late)
    return str(card), model_json(card)


def _audit(seed: int) -> Part:
    result = audit(list(CAPITALS.values()))
    return result.report(names=list(CAPITALS)), {"n": result.n, "error_floor": result.error_floor}


def wrong_hands(certificate: Certificate[X, str]) -> Counter[str]:
    """Apply the rules to every hand, and count the mistakes by the true class."""
    wrong = Counter[str]()
    said_by_rule = np.array([*(rule.label for rule in certificate.rules), certificate.default])
    truths: dict[int, str] = {}
    for points in every_point(Hand):
        codes = points.codes
        # A class depends on the ranks and on whether all suits agree, so `poker` is asked once a kind.
        kinds = (13.0 ** np.arange(5)) @ codes[0::2] * 2 + (codes[1::2] == codes[1]).all(axis=0)
        distinct, firsts, inverse = np.unique(kinds.astype(np.int64), return_index=True, return_inverse=True)
        new = [place for place, kind in enumerate(distinct.tolist()) if kind not in truths]
        truths.update(
            zip(distinct[new].tolist(), map(poker, Hand._decode(points.take(firsts[new]))), strict=True)
        )
        truth = np.array([truths[kind] for kind in distinct.tolist()])[inverse]
        wrong.update(truth[truth != said_by_rule[certificate._decide(codes)]].tolist())
    return wrong


def _learn(seed: int) -> Part:
    examples = poker_examples(seed=seed)
    shortest = learn(observe(Hand, examples))
    assert not isinstance(shortest, Contradiction)
    rules = as_a_person_would(shortest, Language())
    wrong = wrong_hands(rules).total()
    facts = {"examples": len(examples), "hands": Hand.count, "wrong": wrong}
    return f"{rules}\nChecked on all {Hand.count:,} hands: {wrong:,} wrong.", model_json(rules) | facts


_PARTS: dict[str, tuple[str, Callable[[int], Part]]] = {
    "command": ("which options of sort do not go together?", _command),
    "compare": ("did tidying a function for postage change it?", _compare),
    "discover": ('when does n.to_bytes(2, "big", signed=signed) fail?', _discover),
    "scorecard": ("which of 4,000 made-up loans will be late?", _scorecard),
    "audit": ("eight answers to 'What is the capital of ...?', and no answer key", _audit),
    "learn": ("49 labelled poker hands, and the type of a hand", _learn),
}


@click.command("demo", epilog="\b\nExamples:\n  aether demo\n  aether demo --seed 7")
@click.option("--seed", type=click.IntRange(0), default=0, help="Chooses the calls, loans and hands.")
@json_option
def command(seed: int, as_json: bool) -> None:
    """Explain a command, a refactoring and a function, score a risk, audit answers, and learn poker."""
    facts = {}
    for number, (name, (question, work)) in enumerate(_PARTS.items(), 1):
        with progress(name.capitalize()):
            shown, facts[name] = work(seed)
        if not as_json:
            say(f"{number}. {name}: {question}\n\n{shown}\n")
    if as_json:
        print_json(facts)
