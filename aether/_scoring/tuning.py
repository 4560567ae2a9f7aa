"""Every tuned number of the scorecard's search, with its reason. Prices are in nats."""

from __future__ import annotations

import attrs

from aether._search.tuning import Breadth

_BREADTH = Breadth(features=45, cuts=24, derived_cuts=10)


@attrs.define(slots=False)
class Tuning:
    # What is searched.
    breadth: Breadth = _BREADTH
    sample: int = 1 << 15  # rows; twenty rules are well chosen from so many, and weighed on all
    widenings: int = 3  # turns of adding the constants that the errors call for
    margin: float = 8  # bits by which such a cut must beat those at hand; by chance it does so by 1 or 2
    longest: int = 4  # conditions in a rule
    children: int = 4  # extensions of each parent that are proposed, for a literal and for its complement
    leads: int = 3  # literals that do not pay alone but are tried in pairs
    growth: int = 5  # conditions that one round may add: the quadratic model holds only nearby
    settled: float = 0.5  # a round that saves less is the last
    moves: int = 12  # in one round

    # The rules that the labels bear out.
    proving_rounds: int = 10
    strictness: float = 0.8  # of a condition's price in the language
    strictness_of_several: float = 0.5
    derived: float = 1.3  # a derived feature is harder to read, and often only mimics two columns' sum
    label_price: float = 0.0
    rule_evidence: float = 0.0
    first_ridge: float = 2.0
    least_ridge: float = 0.05
    most_ridge: float = 8.0
    bar: float = 0.5  # of its price: what a rule must still save beside the teacher's curves
    derived_bar: float = 0.7
    kept_share: float = 0.7  # or else of what it saved without them
    evidence: float = 3.0  # with no such rule, the curves must be 20 times likelier than no pattern

    # The rules that imitate the teacher, whose probabilities have little noise to be paid for.
    imitating_rounds: int = 6
    labels_share: float = 0.1  # of the targets: the labels also hold what the teacher missed
    lenience: float = 0.02  # of a condition's price in the language
    condition_price: float = 0.1
    condition_share: float = 0.0005  # of what there is to explain
    joint_price: float = 0.1  # more for each condition of a rule after its first
    imitating_ridge: float = 0.5  # of the ridge that the labels needed
    slack: float = 0.1  # of that ridge, when terms are tested for being needed at all

    # Points.
    rounding_share: float = 0.004  # of what there is to explain, which rounding may lose
    rounding_loss: float = 0.1


TUNING = Tuning()
