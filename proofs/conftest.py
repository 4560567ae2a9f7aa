"""Collects the evidence that theorem tests return, and prints it under `--theorems`."""

from collections import defaultdict

import pytest

from proofs.theorem import Evidence


def pytest_addoption(parser):
    parser.addoption("--theorems", action="store_true", help="print one line for each theorem")


def pytest_configure(config):
    config.addinivalue_line("markers", "theorem(claim): returns the evidence for a claim")


def pytest_itemcollected(item):
    # Properties travel on reports, also from xdist workers and from tests that fail in set-up.
    if marker := item.get_closest_marker("theorem"):
        item.user_properties.append(("claim", marker.args[0]))


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    if not pyfuncitem.get_closest_marker("theorem"):
        return (yield)
    test = pyfuncitem.obj

    def record(**arguments):
        evidence = test(**arguments)
        assert isinstance(evidence, Evidence), "a theorem test must return its evidence"
        pyfuncitem.user_properties.append(("how", evidence.how))

    pyfuncitem.obj = record
    try:
        return (yield)
    finally:
        pyfuncitem.obj = test


def pytest_terminal_summary(terminalreporter, config):
    if not config.getoption("--theorems", default=False):
        return
    results = defaultdict(list)
    for outcome in ("failed", "error", "skipped", "xfailed", "passed"):
        for report in terminalreporter.getreports(outcome):
            found = dict(getattr(report, "user_properties", ()))
            if "claim" in found:
                results[found["claim"]].append(found["how"] if outcome == "passed" else None)
    terminalreporter.section("theorems")
    for claim, hows in results.items():
        verdict = "NOT ESTABLISHED" if None in hows else "; ".join(dict.fromkeys(hows))
        terminalreporter.line(f"{claim}: {verdict}", red=None in hows)
