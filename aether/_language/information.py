"""How mixed the labels of some rows are. Proposals are ranked by this; no price depends on it."""

import numpy as np

from aether._arrays import Doubles


def entropy(weights: Doubles, axis: int = 0) -> Doubles:
    """The bits that label some rows, given their weight by label along `axis`.

    >>> entropy(np.array([[4.0, 8.0], [4.0, 0.0]])).tolist()
    [8.0, 0.0]
    """

    def weighted_log(x: Doubles) -> Doubles:
        return np.asarray(x * np.log2(np.maximum(x, 1e-30)))

    return np.asarray(weighted_log(weights.sum(axis=axis)) - weighted_log(weights).sum(axis=axis))


def split_gain(inside: Doubles, total: Doubles, axis: int = 0) -> Doubles:
    """The bits saved by labelling some of the rows apart from the others."""
    return np.asarray(entropy(total, axis) - entropy(inside, axis) - entropy(total - inside, axis))
