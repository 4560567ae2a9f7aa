"""`Certificate` and `Scorecard` as users hold them. Their methods lead to `_rules` and `_proving`."""
