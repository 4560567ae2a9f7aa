"""When a `@given` test fails, from a discovery on its own strategies."""

from __future__ import annotations

import inspect
import io
import time
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import attrs
import pytest
from hypothesis import HealthCheck, Phase, errors, given, settings
from hypothesis import strategies as st

from aether._discovery.drawing import search, unshared
from aether._discovery.entry import discover
from aether._discovery.oracle import Catching, Ended, message_of
from aether._discovery.wording import rules_in_words
from aether._programs.running import PASSES
from aether._suites.results import FAILS

_MOST_SECONDS = 60
_DRAWS = 1000  # to find a failure again
_NOT_RUN = "is not run"

Arguments = dict[str, object]


def _labelling(test: Callable[..., object], fixed: dict[str, object]) -> Callable[[Arguments], Ended]:
    def label(arguments: Arguments) -> Ended:
        try:
            test(**fixed, **unshared(arguments))
        except (errors.UnsatisfiedAssumption, pytest.skip.Exception, pytest.xfail.Exception):
            return Ended(_NOT_RUN)
        except (AssertionError, pytest.fail.Exception) as error:
            return Ended(FAILS, message_of(error))
        except (Exception, SystemExit) as error:
            return Ended(Catching(by_place=True).label(error), message_of(error))
        return Ended(PASSES)

    return label


def _within_hypothesis(label: Callable[[Arguments], Ended]) -> Callable[[Arguments], Ended]:
    """`assume`, `note` and `event` work only while Hypothesis runs a test."""

    def labelled(arguments: Arguments) -> Ended:
        labels = []

        @settings(
            phases=[Phase.generate], database=None, deadline=None, suppress_health_check=list(HealthCheck)
        )
        @given(st.none())
        def once(_: None) -> None:
            labels.append(label(arguments))

        once()
        return labels[0]

    return labelled


def explained(item: Any, budget: int) -> list[str]:
    handle = item.obj.hypothesis
    strategies, test = handle._given_kwargs, handle.inner_test
    if any(repr(strategy) == "data()" for strategy in strategies.values()):
        return ["could not be explained: it draws its inputs as it runs, with data()"]
    names = [name for name in inspect.signature(test).parameters if name not in strategies]
    fixed = {name: item.funcargs[name] for name in names if name in item.funcargs}
    if item.instance is not None and names and names[0] not in fixed:
        fixed[names[0]] = item.instance
    label = _labelling(test, fixed)
    inputs = st.tuples(*strategies.values()).map(lambda values: dict(zip(strategies, values, strict=True)))
    failures: list[Arguments] = []

    def fails(arguments: Arguments) -> bool:
        if has_failed := label(arguments).label not in (PASSES, _NOT_RUN):
            failures.append(arguments)
        return has_failed

    deadline = time.monotonic() + _MOST_SECONDS
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        search(inputs, fails, _DRAWS, seed=0, steps=_DRAWS)
        if not failures:
            return [f"could not be explained: {_DRAWS:,} new inputs gave no failure"]
        found = discover(
            _within_hypothesis(label),
            inputs,
            budget,
            examples=[failures[-1], failures[0]],
            explain=FAILS,
            watch=lambda _: time.monotonic() < deadline,
        )
    return [
        *rules_in_words(found).splitlines(),
        *attrs.evolve(found, assumptions=()).verdict.splitlines()[1:],
    ]
