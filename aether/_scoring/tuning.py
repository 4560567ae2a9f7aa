"""Every tuned number of the scorecard's search, with its reason. Prices and losses are in nats."""

from __future__ import annotations

import attrs

from aether._search.tuning import Breadth

_SHORT_TABLE = Breadth(features=45, cuts=16, derived_cuts=8)
_LONG_TABLE = Breadth(features=20, cuts=16, derived_cuts=8)


@attrs.frozen(slots=False)
class ScorecardTuning:
    # What is searched. Derived features cost most of the time on a long table, and more were no better.
    short_table: Breadth = _SHORT_TABLE
    long_table: Breadth = _LONG_TABLE
    long_table_rows: int = 2000
    widenings: int = 3  # turns of adding the constants that the errors call for
    margin: float = 8  # bits by which such a cut must beat those at hand; by chance it does so by 1 or 2
    rare_value: float = 0.02  # of the rows; a rarer value may get a rule, but none is an exception to one
    longest: int = 4  # conditions in a rule
    children: int = 4  # extensions of each parent that are proposed, for a literal and for its complement
    leads: int = 3  # literals that do not pay alone but are tried in pairs
    growth: int = 5  # conditions that one round may add: the quadratic model holds only nearby
    moves: int = 12  # in one round
    settled: float = 0.5  # a round that saves less is the last

    # The rules that the labels bear out.
    proving_rounds: int = 10
    strictness: float = 0.8  # of a condition's price: it has many near-copies, any of which would do
    strictness_of_several: float = 0.5  # with several labels, the quadratic model underrates a rule
    derived: float = 1.3  # a derived feature is harder to read, and often only mimics two columns' curves
    first_ridge: float = 2.0
    least_ridge: float = 0.05  # where the labels part cleanly, weights would grow without end
    most_ridge: float = 8.0
    bar: float = 0.8  # of its price: what a rule must still save beside the teacher's curves
    pattern_evidence: float = 3.0  # if no rule pays, the curves must be 20 times likelier than no pattern
    curve_evidence: float = 2.0  # and they must add so much to the rules, or those are the scorecard

    # The rules that imitate the teacher, whose probabilities have little noise to be paid for.
    imitating_rounds: int = 6
    labels_share: float = 0.2  # of the targets: the labels also hold what the teacher missed
    lenience: float = 0.01  # of a condition's price, so that the rounder and plainer one wins a near tie
    condition_price: float = 0.06
    condition_share: float = 0.0005  # of what there is to explain, so that a long table gets no trifles
    few_rows: int = 30  # a condition on fewer, and on less than this share, must be borne out by the labels
    few_share: float = 0.01
    joint_price: float = 0.1  # more for each condition of a rule after its first
    slack_ridge: float = 0.1  # at most, when terms are tested for being needed at all

    # What rounding to whole points may lose.
    rounding_loss: float = 0.03
    rounding_share: float = 0.004  # of what there is to explain


TUNING = ScorecardTuning()
