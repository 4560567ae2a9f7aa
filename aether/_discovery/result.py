"""The result of `discover`: its findings, and how they print."""

from __future__ import annotations

import attrs

from aether._discovery.discovered import Discovered
from aether._discovery.wording import rules_in_words, verdict
from aether._rules.model import Y
from aether._words import counted
from aether.domains._base import X


@attrs.frozen(repr=False)
class Discovery(Discovered[X, Y]):
    """Rules that fit every observation, as `certificate`, and what may be claimed of them."""

    @property
    def verdict(self) -> str:
        """Why the work stopped and what is known of the error, in words."""
        return verdict(self)

    def __str__(self) -> str:
        return f"{rules_in_words(self)}\n{self.verdict}"

    def __repr__(self) -> str:
        rules = counted(len(self.certificate.rules), "rule")
        return f"<Discovery: {rules} from {counted(self.queries, 'call')}, {self.stopped}>"
