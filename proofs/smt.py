"""z3 as a prover. A timeout is a failure, and so is a hypothesis that nothing satisfies."""

import z3

from proofs.theorem import Evidence

WORK = 50_000_000  # a limit on steps and not on time, so that a busy machine gives the same answer


class NotProvedError(AssertionError):
    """An implication that is false, undecided or vacuous."""


def _decide(*facts):
    solver = z3.Solver()
    solver.set(rlimit=WORK)
    solver.add(*facts)
    result = solver.check()
    if result == z3.unknown:
        raise NotProvedError(f"undecided ({solver.reason_unknown()}): {facts}")
    return solver.model() if result == z3.sat else None


def prove(hypothesis, conclusion, *, but_not):
    """Evidence that `hypothesis` implies `conclusion`, and does not imply the false variant `but_not`.

    A counterexample to the variant also shows that the hypothesis can be met.
    """
    if (counterexample := _decide(hypothesis, z3.Not(conclusion))) is not None:
        raise NotProvedError(f"{conclusion} is false at {counterexample}")
    if _decide(hypothesis, z3.Not(but_not)) is None:
        raise NotProvedError(f"the hypothesis is too strong: it also implies {but_not}")
    return Evidence("proved for all n")
