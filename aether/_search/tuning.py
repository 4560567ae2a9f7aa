"""Every tuned number of the search, with its reason. None bears on a price or on what is called proven."""

from __future__ import annotations

import attrs

from aether._limits import MAX_ATOMS
from aether.domains._base import Domain
from aether.domains._table import is_inferred


@attrs.frozen
class Breadth:
    """A budget, fixed before any atom is built."""

    features: int  # for each family but the plain values
    cuts: int  # for each plain number
    derived_cuts: int
    derived_atoms: int = MAX_ATOMS


@attrs.frozen(kw_only=True)
class Style:
    """How the search for a declared type differs from that for a table whose types were inferred."""

    # Whether the domain lists every value there is. If not, new rows may lie beyond or between those seen:
    # thresholds go to the middle of their gaps, and the budget for atoms is tighter.
    closed: bool
    # What a bit of a rule counts, against a bit of the labels that it explains.
    thrift: float
    # A condition costs one more bit for each so many distinct rows.
    rows_for_a_bit: float
    # How many times its bits a condition over several columns costs.
    spanning: float
    # The steps that a search may take after its first descent.
    work: float


@attrs.frozen
class Tuning:
    # What is minimised.
    declared: Style = Style(closed=True, thrift=1.0, rows_for_a_bit=float("inf"), spanning=1, work=1e8)
    # A table has many near-copies of each atom, any of which would do, so the code overstates what a rule
    # costs. Among many rows every faint pattern pays, and the list would grow past reading. A condition
    # over several columns must beat the plain ones that say the same, and the luck of the many tried.
    inferred: Style = Style(closed=False, thrift=0.75, rows_for_a_bit=15_000, spanning=1.05, work=1.5e7)
    least_price: float = 0.05  # of an error: near chance the code is flat, and would pay for no first rule
    harm_shift: int = 6  # an exact rule that stands alone cannot be patched, so a row it breaks weighs 2^6

    # Which atoms are tried. A long table pays for many features, but every atom kept slows each step.
    long_table_rows: int = 10_000
    short_table: Breadth = Breadth(features=45, cuts=24, derived_cuts=10)
    long_table: Breadth = Breadth(features=1000, cuts=32, derived_cuts=8, derived_atoms=800)
    patch: Breadth = Breadth(features=16, cuts=16, derived_cuts=4)  # a repair should take milliseconds
    roomy_rows: int = 16_000  # fewer rows make short masks, so a declared type gets up to 16 times the atoms
    few_slots: int = 8  # up to here all pairs fit the budget, so they need no ranking
    rows_for_constants: int = 8192  # enough to place evenly spread cuts
    rows_for_derived_cuts: int = 256  # derived features are many, and get few cuts each
    categories: int = 256  # the commonest get a test of their own
    set_labels: int = 4  # the commonest get sets of categories ranked by their rate
    repeated_numbers: int = 4  # at least so many common whole numbers get a test for equality
    common_number: int = 64  # rows, with which any number gets one, if its column has few, as hours do
    typical_labels: int = 16  # so many labels get a test for their typical value
    fewest_rare_rows: int = 5  # a label with fewer says nothing about where its rows lie
    screened_alike: int = 2  # atoms a feature, or near-copies of the best would take every place
    unscreened: int = 40  # the cheapest features stay whole: a rare label's atoms tell little alone

    # Constants that are added where errors remain.
    first_margin: float = 4  # bits by which a cut must beat those at hand; by chance it does so by 1 or 2
    later_margin: float = 12  # the same once it would cost another search
    added_cuts: int = 2048  # in one turn
    added_sets: int = 64  # labels that get a set of categories in one turn
    widenings: int = 6  # turns; they end when nothing is proposed, which is usually at once
    sampling_turns: int = 8  # samples of a large table, each with more of its mistakes
    least_gain: float = 1 / 200  # the share of the cost that a turn of either kind must save for another

    # Proposing `some` and `every`.
    rows_for_members: int = 1024  # enough to find a conjunction of four tests; all rows then judge it
    most_members: int = 16_384  # of those rows together; each step of the beam reads them all
    member_atoms: Breadth = Breadth(features=32, cuts=12, derived_cuts=4, derived_atoms=400)
    member_beam: int = 8  # one test alone says little of a row with many members, so the beam is wide
    most_member_tests: int = 5  # more would not be read
    member_gaps: int = 256  # tried on both sides of a threshold together; about two of its coarse steps
    member_cuts: int = 3  # thresholds proposed for one test, so that `discover` has rivals to tell apart
    member_leaders: int = 3  # conjunctions whose tests are exchanged, and whose thresholds are moved
    member_lag: float = 16  # bits by which a proposal may trail the best; each one slows every later step
    member_share: float = 0.05  # of the labels' bits, which a proposal must save for the search to go on
    member_rounds: int = 5  # searches: on all rows, then on those that the best so far leave mixed

    # The beam that finds one conjunction.
    beam_width: int = 5  # wider was no more accurate
    beam_patience: int = 2  # levels without progress; one would miss a pair that only helps together
    evidence: float = 1.5  # times its chi-square is the most that an atom may gain: twice its worth in bits
    good_enough: float = 0.7  # of what another label's rule last saved; searching that again costs more

    # Reworking a list.
    pilot_words: int = 500  # of 64 rows each; with more, the search starts from the best list for a sample
    pilot_share: int = 4  # that sample is one in so many rows
    confirmed: float = 0.25  # of the patience, if all the rows showed no more rules than the sample
    widely: float = 0.3  # the share of the rows that a first rule must hold on to be tried as the default
    defaults: int = 3  # labels tried as the default, the commonest first
    passes: int = 6  # of revising; lists settle in two or three
    short_list: int = 24  # rules; up to here a rule is revised when its surroundings change at all
    long_list: int = 30  # rules; beyond this a swap of rule and exception ruins too much
    patience: int = 20  # rounds without gain, and a sixth more for each rule
    regrowth: int = 5  # of those rounds are counted for one that only found the best list again
    drift: float = 1  # bits by which the list being reworked may be longer than the best, to cross plateaus
    most_rework: float = 1.5e10  # steps: a few seconds
    round_work: int = 200_000  # steps that a round costs outside the kernels
    rows_a_step: int = 32  # that are counted for one atom
    row_work: int = 16  # steps that it takes to list a row, or to pass a word, for all atoms
    scoring_work: int = 8  # steps that scoring an atom costs
    ties: int = 32  # equally short lists that are kept, to choose the most modest
    neighbours: int = 24  # drawn around each observation, to see how much a tied list claims
    centres: int = 64  # observations, of the rarest labels, that get neighbours

    # The vote among lists that fit few labels.
    few_labels: int = 300  # from more, rivals differ on too little to be worth their time
    most_rules_in_a_vote: int = 16  # each is written anew in many ways
    rival_bits: float = 16  # by which a rival may be longer than the shortest list: two more conditions
    climbs: int = 3  # times that each rule may be written anew; the second seldom gains
    reuse_bits: float = 1  # for testing a feature again; at 2, two old tests oust a true new one
    telling_examples: int = 12  # of one label, whose claims count in full
    polled: int = 4096  # points drawn from the whole domain
    polled_cells: int = 1 << 16  # of those points together
    polled_texts: int = 256  # texts and trees are measured one at a time
    voters: int = 32  # the rest weigh next to nothing
    standing_bits: float = 1  # by which the winner may cost more than the weightiest
    least_lead: float = 0.002  # in agreement, for it to win; or a round threshold would lose to its neighbour
    temper: float = 0.7  # costs only roughly say which rules are true, so dear rivals get more than their due
    least_dissent: float = 0.1  # the share of the vote that puts a point in dispute
    least_dispute: float = 0.1  # the share of a label's points that must be in dispute to be worth a remark
    least_share_disputed: float = 0.001  # of the domain, for points that only a rival gives the label

    # Rules that see risk.
    risk_conditions: int = 20  # about what a reader takes in; risks lengthen no list beyond it
    longest_for_risks: int = 30  # conditions; a longer list has many rates already, and is left as it is
    risk_labels: int = 32  # with more, no reader compares the rates, and each step grows with their number
    prior: float = 2.0  # rows of each label added to a line, so that a small pure one is not certain
    error_bits: float = 0.5  # for each wrong label, beside its log loss; without them accuracy falls
    rate_bits: float = 2  # what a line's own rate costs
    noisy_spanning: float = 2.0  # for a table, as a sum of any two columns that matter lowers the log loss
    strictness: float = 1.0  # what a bit of a rule counts; at 0.75 one list in ten has a rule on noise
    risk_depth: int = 3  # conditions of a new rule; revising may add more
    risk_width: int = 3  # of the beam; wider was no more accurate
    cooling: float = 1.5  # by which the surcharge on conditions falls each turn
    least_surcharge: float = 1  # bits; below it one last turn at none suffices
    risk_rounds: int = 2  # of ruining and regrowing; ten gain a thousandth of AUC

    # Lists that imitate a smooth model.
    least_promise: float = 2  # nats that the curves must add, each alone, for the model to be fitted at all
    rows_for_teacher: int = 1 << 15  # enough for a few gentle terms a column
    luck: float = 0.35  # of its price: what a rule that the model does without has won by chance
    bayes_factor: float = 3  # with no rule yet, the curves must be e^3 = 20 times likelier than no pattern
    teacher_lead: float = 5  # nats by which the model must beat the list; on noise it hardly ever does
    labels_share: float = 0.1  # of what is imitated: the labels also hold what the model missed
    draws_a_row: int = 8  # at most; with fewer, the list fits the luck of the draw
    fewest_draws: int = 8192
    most_draws: int = 32_768  # more were no more accurate
    more_errors: float = 1.1  # times those expected of the list before: rates must not cost many labels
    lenience: float = 0.07  # what a bit of a rule counts, where there is little noise to pay for
    least_share: float = 0.0003  # of the labels' bits, which a condition must save to be worth reading

    # Settling thresholds and sets.
    listed_numbers: int = 64  # whole numbers with so few values, such as days or weeks, may form sets
    blur: float = 4  # bits of log loss that two lines of one rate lose by chance, at most, when joined
    refinements: int = 4  # turns of moving thresholds and searching again; two are usual
    gaps: int = 12  # priced for each threshold; a worse gap is seldom round enough to win
    rows_to_screen: int = 4096  # sorting all of a long table for each option would outlast the search
    margin: float = 0.3  # the share of a gap kept clear on each side of a centred threshold
    no_accident: float = 7  # a number this many bits rounder than its gap's middle is likely the true one

    def style(self, domain: Domain[object]) -> Style:
        return self.inferred if is_inferred(domain) else self.declared


TUNING = Tuning()
