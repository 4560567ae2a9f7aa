"""The fewest bits for every labelling of a few points, by a route that shares only prices with the learner.

The learner works backwards over sets of unexplained observations, on merged bit masks. This keeps every
atom, applies it in plain Python, and walks forwards over whole truth tables.
"""

import heapq
import math

from aether import Language
from aether._language.conditions import NEGATION, Condition
from aether._language.features import span_of
from aether._language.points import point_price
from aether._language.prices import MOST_LISTED_FOR_SETS, is_short, is_unordered, menu
from aether._learning.verify import holds
from aether._search.atoms import choose_features
from aether._search.tuning import Breadth
from aether.domains._base import encode

PLAIN = Language()


def atoms(domain, values, language=PLAIN):
    """The price of each atom of the language, and the positions of the values on which it holds."""
    features = choose_features(domain, language, Breadth(10**6, 0, 0))
    points = encode(domain, values).codes.T.tolist()
    assert features.whole, "the domain has too many features to list"
    for feature, price in zip(features.members, features.prices.tolist(), strict=True):
        scale = feature.scale
        sets_are_listed = not is_unordered(scale) or span_of(scale)[1] < MOST_LISTED_FOR_SETS
        assert is_short(scale) and sets_are_listed, f"{feature.name} has too many atoms to list"
        for entry in menu(scale):
            for test, own in ((entry.operator, entry.price), (NEGATION[entry.operator], entry.negated_price)):
                atom = Condition(feature, test, entry.constants, 0)
                yield price + own, frozenset(at for at, point in enumerate(points) if holds(atom, point))


def conjunctions(priced, n):
    """For each set of positions, the fewest bits of different atoms that hold together exactly there."""
    sums = {(0, frozenset(range(n))): 0.0}
    for price, cover in priced:
        for (k, both), total in list(sums.items()):
            if k < 2 * n and total + price < sums.get((k + 1, both & cover), math.inf):
                sums[k + 1, both & cover] = total + price
    cheapest = {}
    for (k, cover), total in sums.items():
        if k and cover:
            cheapest[cover] = min(cheapest.get(cover, math.inf), total + k - math.log2(math.factorial(k)))
    return cheapest


def fewest_bits(domain, values, labels, *, language=PLAIN, name_points=True):
    """The fewest bits of each truth table over `values` and `range(labels)` that some certificate has."""
    n = len(values)
    points = [(point_price(domain), frozenset([at])) for at in range(n) if name_points]
    rules, head = conjunctions([*atoms(domain, values, language), *points], n), 1 + math.log2(labels)
    queue, settled = [(head, (default,) * n) for default in range(labels)], {}
    known = {table: bits for bits, table in queue}
    while queue:
        bits, table = heapq.heappop(queue)
        if table in settled:
            continue
        settled[table] = bits
        for cover, price in rules.items():
            for label in range(labels):
                after = tuple(label if at in cover else old for at, old in enumerate(table))
                if bits + head + price < known.get(after, math.inf):
                    known[after] = bits + head + price
                    heapq.heappush(queue, (known[after], after))
    return settled
