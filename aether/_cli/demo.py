"""`aether demo`."""

from collections import Counter
from typing import Any

import click
import numpy as np

from aether import Certificate, Contradiction, Language, audit, learn, observe
from aether._cli.model_json import model_json
from aether._cli.output import json_option, print_json, progress, say
from aether._discovery.plain_rules import as_a_person_would
from aether.domains._base import every_point
from aether.examples import Hand, poker, poker_examples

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


def wrong_hands(certificate: Certificate[Any, str]) -> Counter[str]:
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


@click.command("demo", epilog="\b\nExamples:\n  aether demo\n  aether demo --seed 7")
@click.option("--seed", type=int, default=0, help="Chooses the 49 hands.")
@json_option
def command(seed: int, as_json: bool) -> None:
    """Audit some answers with no answer key, then learn poker from 49 hands and check it on all of them."""
    result, examples = audit(list(CAPITALS.values())), poker_examples(seed=seed)
    if not as_json:
        say("1. audit: eight answers to 'What is the capital of ...?', and no answer key\n")
        say(result.report(names=list(CAPITALS)))
        say(f"\n2. learn: {len(examples)} labelled poker hands, and the type of a hand\n")
    with progress("Learning"):
        certificate = learn(observe(Hand, examples))
    assert not isinstance(certificate, Contradiction)
    with progress("Restating"):
        certificate = as_a_person_would(certificate, Language())
    if not as_json:
        say(certificate)
    with progress("Checking every hand"):
        wrong = wrong_hands(certificate).total()
    if as_json:
        rules = model_json(certificate) | {
            "examples": len(examples),
            "hands": Hand.count,
            "wrong": wrong,
        }
        print_json({"audit": {"n": result.n, "error_floor": result.error_floor}, "learn": rules})
    else:
        say(f"\nChecked on all {Hand.count:,} hands: {wrong:,} wrong.")
