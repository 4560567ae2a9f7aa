"""A map and a truth, reduced to counters that add up block by block.

The invariants are written with comparisons and `|` alone, so that one text serves twice: z3 proves that it
holds after any number of blocks, and CrossHair assumes it when it checks the functions that users call.
"""

from typing import NamedTuple

import z3


class Counts(NamedTuple):
    """The counters under a one-to-one truth."""

    n: int
    m: int
    m_star: int
    b: int
    b_adm: int
    s: int  # |S|, the rows that share their answer
    s_star: int  # |S*|, those and the rows outside gold
    wrong: int
    wrong_in_s: int
    wrong_in_s_star: int
    recovered: int  # by one decoder of the answers

    @staticmethod
    def of_block(size, admissible, correct=0, decoded=0):
        shared = size > 1
        suspect = z3.Or(shared, z3.Not(admissible))
        return Counts(
            n=size,
            m=1,
            m_star=z3.If(admissible, 1, 0),
            b=z3.If(shared, 1, 0),
            b_adm=z3.If(z3.And(shared, admissible), 1, 0),
            s=z3.If(shared, size, 0),
            s_star=z3.If(suspect, size, 0),
            wrong=size - correct,
            wrong_in_s=z3.If(shared, size - correct, 0),
            wrong_in_s_star=z3.If(suspect, size - correct, 0),
            recovered=decoded,
        )

    @staticmethod
    def any_block():
        """The counters of an arbitrary block, and what the three lemmas say about it."""
        size, correct, decoded = z3.Ints("size correct decoded")
        admissible = z3.Bool("admissible")
        known = z3.And(
            size >= 1, correct >= 0, correct <= z3.If(admissible, 1, 0), decoded >= 0, decoded <= 1
        )
        return Counts.of_block(size, admissible, correct, decoded), known

    def invariant(self):
        return (
            self.b_adm >= 0,
            self.b_adm <= self.b,
            self.b_adm <= self.m_star,
            self.m_star <= self.m,
            self.s == self.n - self.m + self.b,
            self.s >= 2 * self.b,
            self.s <= self.s_star,
            (self.b > 0) | (self.s == 0),
            self.s_star == self.n - self.m_star + self.b_adm,
            self.wrong_in_s >= self.s - self.b_adm,
            self.wrong_in_s_star >= self.n - self.m_star,
            self.wrong_in_s_star <= self.wrong,
            self.wrong - self.wrong_in_s <= self.n - self.s,
            self.wrong - self.wrong_in_s_star <= self.n - self.s_star,
            self.wrong <= self.n,
            self.recovered <= self.m,
        )


class Loads(NamedTuple):
    """The counters when a value may be right for several rows. An abstention lies in no block."""

    answered: int
    within: int
    outside: int
    excess: int  # Σ max(0, k_v − c_v)
    flagged: int
    wrong: int
    wrong_flagged: int
    duplicates: int  # the correct rows beyond their value's capacity

    @staticmethod
    def any_block():
        size, capacity, correct = z3.Ints("size capacity correct")
        known = z3.And(size >= 1, capacity >= 0, correct >= 0, correct <= z3.If(capacity > 0, size, 0))
        overfull = size > capacity
        block = Loads(
            answered=size,
            within=z3.If(overfull, capacity, size),
            outside=z3.If(capacity == 0, size, 0),
            excess=z3.If(overfull, size - capacity, 0),
            flagged=z3.If(overfull, size, 0),
            wrong=size - correct,
            wrong_flagged=z3.If(overfull, size - correct, 0),
            duplicates=z3.If(correct > capacity, correct - capacity, 0),
        )
        return block, known

    def invariant(self):
        return (
            self.duplicates >= 0,
            self.outside >= 0,
            self.outside <= self.excess,
            self.excess == self.answered - self.within,
            self.excess <= self.flagged,
            self.flagged <= self.answered,
            (self.within > 0) | (self.outside == self.answered),
            (self.flagged > 1) | (self.outside == self.flagged),
            self.wrong_flagged >= self.outside,
            self.wrong_flagged >= self.excess - self.duplicates,
            self.wrong_flagged <= self.wrong,
            self.wrong - self.wrong_flagged <= self.answered - self.flagged,
        )


def symbols(counters):
    return counters(*z3.Ints(counters._fields))


def total(*terms):
    """The counters of a map made of `copies` of each `block`, from pairs (copies, block)."""
    counters = type(terms[0][1])
    return counters(
        *(sum(copies * block[i] for copies, block in terms) for i in range(len(counters._fields)))
    )
