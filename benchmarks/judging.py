"""How the benchmarks of text, trees and members judge a list of rules."""

import numpy as np

JUDGED, TOLERATED = 20_000, 0.005


def said_and_true(rules, function, seed):
    """The labels of random inputs, by the rules and by the function. Drawn trees need no parsing."""
    points = rules.domain._draw(JUDGED, np.random.default_rng(10**6 + seed))
    truth = list(map(function, rules.domain._decode(points)))
    return np.array(rules._labels_of(rules._decide(points))), np.array(truth)


def class_errors(said, truth):
    """The share of the true inputs that are missed, and that of the false ones that raise an alarm."""
    said, truth = np.array(said), np.array(truth)
    return (~said[truth]).mean(), said[~truth].mean()


def successes(errors):
    """On how many runs each class has less than the tolerated error."""
    return f"{sum(max(each) < TOLERATED for each in errors)} of {len(errors)}"
