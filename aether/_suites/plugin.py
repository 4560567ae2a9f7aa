"""The entry point that pytest loads in every run. Without `--aether` it imports nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("aether")
    group.addoption("--aether", action="store_true", help="Say when each failing test fails, as rules.")
    group.addoption(
        "--aether-budget", type=int, default=300, metavar="N", help="Calls to explain a @given test: 300."
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("aether"):
        from aether._suites.session import Explainer

        config.pluginmanager.register(Explainer(), "aether-explainer")
