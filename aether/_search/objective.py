"""What a search for a list of rules minimises, and how hard it tries.

An objective judges a list by its bits and its counts alone, so any engine that can count can serve it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

import attrs

from aether._arrays import Doubles
from aether._limits import MAX_RULES
from aether._search.layout import LONGEST_RULE, Layout, Rules
from aether._search.rule_lists import Plan
from aether._search.vocabulary import Vocabulary

Watcher = Callable[[float], bool]
"""Is told the share of the work that is done, and answers whether to go on."""


@attrs.frozen
class Effort:
    """`scale` is 1 for the usual search, and 0 for a first descent alone. Work is counted, not timed."""

    scale: float
    work: float
    watch: Watcher
    max_rules: int = MAX_RULES
    max_conditions: int = MAX_RULES * LONGEST_RULE


class Objective(Protocol):
    def cost(self, plan: Plan, counts: Doubles) -> float:
        """In bits, where `counts[line, label]` weighs the rows that each line of the plan decides."""

    def search(self, vocabulary: Vocabulary, layout: Layout, start: Rules, effort: Effort) -> list[Rules]:
        """The cheapest list found, then any others that cost the same. `start` may be empty."""
