"""`some` and `every`: planted rules over lists of records, and the card game SET.

    python -m benchmarks.members [--seed 0]

The peers see each value as its padded row of slots. A run succeeds if under 0.5 % of each class is wrong.
"""

import argparse
import itertools
import random
from functools import partial

import numpy as np
import pandas as pd

from aether import Language, learn, observe
from aether import domains as d
from aether.domains._base import encode
from benchmarks import peers
from benchmarks.judging import class_errors, successes
from benchmarks.reporting import duration, print_table, timed

SEEDS = 10
COLOURS, SIZES = ["red", "green", "blue", "black"], ["S", "M", "L", "XL"]
Item = d.Record(
    colour=d.Nominal(COLOURS),
    size=d.Ordinal(SIZES),
    fragile=d.of(bool),
    gift=d.of(bool),
    price=d.Integers(1, 1000),
    quantity=d.Integers(1, 9),
)
Basket = d.ListOf(Item, max_size=8)
Order = d.Record(items=Basket, budget=d.Integers(1, 1000), express=d.of(bool))
ATTRIBUTES = {
    "number": [1, 2, 3],
    "shape": ["diamond", "oval", "squiggle"],
    "colour": ["red", "green", "purple"],
    "shading": ["solid", "striped", "open"],
}
Card = d.Record({name: d.Nominal(values) for name, values in ATTRIBUTES.items()})


def tests_on_items(draw, n):
    """Tests on n different fields, drawn afresh for each seed."""
    colour, size = draw.choice(COLOURS), draw.randint(1, 3)
    price, quantity = 100 * draw.randint(3, 7), draw.randint(3, 6)
    fragile, gift, dear, many = (draw.random() < 0.5 for _ in range(4))
    tests = [
        lambda item: item.colour == colour,
        lambda item: (SIZES.index(item.size) >= size) == (size < 3),
        lambda item: item.fragile == fragile,
        lambda item: item.gift == gift,
        lambda item: (item.price > price) == dear,
        lambda item: (item.quantity > quantity) == many,
    ]
    chosen = draw.sample(tests, n)
    return lambda item: all(test(item) for test in chosen)


def planted(draw):
    three, two, other = (tests_on_items(draw, n) for n in (3, 2, 3))
    colour = draw.choice(COLOURS)
    return {
        "some, three tests": (Basket, lambda x: any(map(three, x))),
        "at least two, two tests": (Basket, lambda x: sum(map(two, x)) >= 2),
        "some, against a field outside": (
            Order,
            lambda x: any(i.colour == colour and i.fragile and i.price > x.budget for i in x.items),
        ),
        "some, and a flag outside": (Order, lambda x: x.express and any(map(three, x.items))),
        "either of two": (Basket, lambda x: any(map(three, x)) or any(map(other, x))),
    }


def trial(domain, pairs, fresh, truth):
    """Each learner's errors on the two classes, and aether's conditions and seconds."""
    seen = observe(domain, pairs)
    rules, seconds = timed(partial(learn, seen))
    said = [rules.predict(fresh), learn(seen, language=Language(without="members")).predict(fresh)]
    train, test = (pd.DataFrame(encode(domain, x).codes.T).fillna(-1) for x in ([x for x, _ in pairs], fresh))
    labels = np.array([label for _, label in pairs])
    said += [peer(train, labels)[0](test) for peer in (peers.pruned_tree, peers.lightgbm)]
    return [class_errors(each, truth) for each in said], rules.condition_count, seconds


def row(title, trials):
    errors, conditions, seconds = zip(*trials, strict=True)
    cells = [f"{successes(own)}; {np.median(np.max(own, axis=1)):.1%}" for own in zip(*errors, strict=True)]
    return title, *cells, f"{np.median(conditions):g}", duration(np.median(seconds))


def planted_rules(first):
    for name in planted(random.Random()):
        trials = []
        for seed in range(first, first + SEEDS):
            domain, label = planted(random.Random(seed))[name]
            pairs = [(x, label(x)) for x in domain.sample(200, seed=seed)]
            fresh = domain.sample(10_000, seed=10**6 + seed)
            trials.append(trial(domain, pairs, fresh, list(map(label, fresh))))
        yield row(f"{name}, 200 labels", trials)


def is_set(cards):
    return all(len(set(values)) != 2 for values in zip(*cards, strict=True))


def card_game(first):
    hands = list(itertools.combinations(Card, 3))
    classes = [[hand for hand in hands if is_set(hand) == label] for label in (False, True)]
    fresh = classes[0][::8] + classes[1]
    shapes = {"a set of cards": d.SetOf(Card, size=3), "three fields": d.Record(a=Card, b=Card, c=Card)}
    for name, domain in shapes.items():
        trials = []
        for seed in range(first, first + SEEDS):
            draw = random.Random(seed)
            chosen = [tuple(draw.sample(hand, 3)) for each in classes for hand in draw.sample(each, 40)]
            trials.append(trial(domain, [(x, is_set(x)) for x in chosen], fresh, list(map(is_set, fresh))))
        yield row(f"SET as {name}, 40 a class", trials)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first of ten")
    first = parser.parse_args().seed
    header = ["Rule", "aether", "Without `members`", "Pruned tree", "LightGBM", "Conditions", "Fit"]
    print_table(header, itertools.chain(planted_rules(first), card_game(first)))
