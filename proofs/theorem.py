"""How a test becomes a line of `make prove`.

    @theorem("Sorting is idempotent")
    def test_sorting_is_idempotent():
        def check(labels):
            assert sorted(sorted(labels)) == sorted(labels)

        return exhaustive("n = 5", exhaust(growth_strings(5), check, cases=52))

The test returns its evidence: `exhaustive(...)`, `gate.confirm(...)` or `smt.prove(...)`. One that returns
none fails. Tests that give the same claim share a line.
"""

import attrs
import pytest


@attrs.frozen
class Evidence:
    how: str


def theorem(claim):
    return pytest.mark.theorem(claim)


def exhaustive(extent, cases):
    """Evidence that all `cases` within `extent`, such as "n ≤ 5", were checked. Assert the count first."""
    assert cases > 0, "no case was visited"
    return Evidence(f"exhaustive for {extent} ({cases:,} cases)")
