"""Finite spaces as Hypothesis strategies, and a runner that fails unless it has seen all of one."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

BELL = (1, 1, 2, 5, 15, 52, 203, 877)  # how many partitions n elements have


@st.composite
def growth_strings(draw, n):
    """Each partition of n elements once, as block labels that first appear in the order 0, 1, 2, ..."""
    labels = []
    for _ in range(n):
        labels.append(draw(st.integers(0, max(labels, default=-1) + 1)))
    return tuple(labels)


def exhaust(strategy, check, *, cases):
    """Call `check` on every value of a finite strategy, and return their number, which must be `cases`.

    Values must be hashable. Each costs about a millisecond, so loop over inner cases in `check`.
    """
    visited = set()

    # Left at its default, Hypothesis would stop after 100 values without a word.
    @settings(
        max_examples=20 * cases,
        deadline=None,
        database=None,
        derandomize=True,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def visit(value):
        if value not in visited:
            check(value)
            visited.add(value)

    visit()
    assert len(visited) == cases, f"visited {len(visited)} cases, expected {cases}"
    return cases


def every(strategy, *, cases):
    """The values of a finite strategy, sorted, for use in inner loops."""
    values = []
    exhaust(strategy, values.append, cases=cases)
    return sorted(values)


def exhaust_partitions(up_to, check):
    """Call `check` on the labels of each partition of 1 to `up_to` elements, and sum what it returns."""
    inner = []
    for n in range(1, up_to + 1):
        exhaust(growth_strings(n), lambda labels: inner.append(check(labels)), cases=BELL[n])
    return sum(inner)
