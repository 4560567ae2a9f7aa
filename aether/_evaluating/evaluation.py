"""An evaluation, which can be printed and handed on."""

from __future__ import annotations

import os
from typing import Any

import attrs

from aether._atomic import write_atomically
from aether._evaluating import wording
from aether._evaluating.findings import Findings
from aether._evaluating.page import as_page

_TITLE = "Model report"


@attrs.frozen(repr=False)
class Evaluation(Findings):
    """How rules or a scorecard did on labelled rows."""

    def __str__(self) -> str:
        return wording.as_text(self)

    def __repr__(self) -> str:
        auc = "" if self.auc is None else f", AUC {self.auc:.3f}"
        return f"<Evaluation: accuracy {self.accuracy:.3f}{auc}, log loss {self.log_loss:.3f}>"

    def as_json(self) -> dict[str, Any]:
        """The figures as plain data."""
        return wording.as_data(self)

    def to_html(self, title: str = _TITLE) -> str:
        """One self-contained page with the rules, bars for their rates, and ROC and calibration plots."""
        return as_page(self, title)

    def save_report(self, path: str | os.PathLike[str], title: str = _TITLE) -> None:
        """Write `to_html` atomically: a failure leaves any earlier file whole."""
        write_atomically(path, self.to_html(title))
