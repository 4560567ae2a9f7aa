"""`compare` says where two versions differ, and from what to what while outputs are few."""

import math
import os
import sys
from typing import Annotated

import numpy as np
import pytest
from click.testing import CliRunner

from aether import Command, InputError, compare, learn_table
from aether import domains as d
from aether._cli.main import main

Small = d.Integers(0, 59)


def rules(found):
    return sorted(map(str, found.certificate.rules))


def test_the_default_is_same_even_where_most_inputs_differ():
    found = compare(lambda n: "deny", lambda n: "allow" if n >= 5 else "deny", Small)
    assert (found.certificate.default, found.exact) == ("same", True)
    assert str(found).startswith("deny -> allow if x >= 5\n    smallest: 5\n    nearest:  4  # same\n")


@pytest.mark.parametrize(
    "output",
    [
        lambda n: n * 3,
        lambda n: n / 7,
        lambda n: [n, {"gap": math.nan}],
        lambda n: np.array([n, np.nan]),
        lambda n: f"item {n}",
    ],
)
def test_any_comparable_outputs_are_the_same_or_differ(output):
    found = compare(output, lambda n: output(n + (n >= 50)), Small)
    assert rules(found) == ["differs if x >= 50"]


def test_a_new_failure_is_named_and_a_shared_one_is_no_difference():
    found = compare(lambda n: 1 / n, lambda n: 1 / n if n < 50 else [][n], Small)
    assert [rule.label for rule in found.certificate.rules] == ["returns -> raises IndexError"]
    assert found.certificate(0) == "same"


def test_two_sides_that_only_fail_are_not_passed_off_as_equal():
    assert "Neither side ever succeeded (raises TypeError)" in compare(len, len, Small).verdict


def test_outputs_without_equality_are_refused():
    with pytest.raises(InputError, match="no == of its own"):
        compare(lambda n: object(), lambda n: object(), Small)


def test_a_crash_is_put_down_to_its_side():
    def old(n: Annotated[int, range(9)]):
        return os._exit(1) if n == 0 else True

    found = compare(old, lambda n: os._exit(1) if n in (0, 5) else True, jobs=2)
    assert found.certificate.predict([0, 5]) == ["same", "True -> exit 1"]


def test_commands_differ_in_their_output_too():
    old, new = (
        Command(["sh", "-c", script, "{1..6}"]) for script in ("echo $0", "echo $(($0 % 5)); [ $0 != 1 ]")
    )
    labels = compare(old, new).certificate.predict([(1,), (2,), (6,)])
    assert labels == ["passes -> exit 1", "same", "output differs"]
    with pytest.raises(InputError, match="vary in different ways"):
        compare(old, Command(["echo", "{1..7}"]))


VERSION = """
import enum
from dataclasses import dataclass
class Role(enum.Enum):
    {members}
class Verdict(enum.Enum):
    ALLOW, DENY = 1, 2
@dataclass
class User:
    role: Role
    active: bool
def decide(user: User):
    return Verdict.ALLOW if user.role is Role.ADMIN {extra} else Verdict.DENY
"""


def test_two_versions_of_a_file_each_get_their_own_classes(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    versions = {"a": ("GUEST, ADMIN = 1, 2", ""), "b": ("ADMIN, OWNER, GUEST = 1, 2, 3", "and user.active")}
    for folder, (members, extra) in versions.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "gate.py").write_text(VERSION.format(members=members, extra=extra))
    result = CliRunner().invoke(main, ["compare", *(f"{tmp_path}/{each}/gate.py:decide" for each in "ab")])
    sys.modules.pop("gate")
    assert ":\nALLOW -> DENY if role = ADMIN and not active\n" in result.stdout


def test_saved_rules_over_different_columns(tmp_path):
    ages = list(range(100)) * 2
    tables = {"a": {"age": ages}, "b": {"town": ["x"] * 100 + ["y"] * 100, "age": ages}}
    for name, cut in (("a", 60), ("b", 65)):
        learn_table(tables[name], [age >= cut for age in ages]).save(tmp_path / f"{name}.json")
    result = CliRunner().invoke(main, ["compare", str(tmp_path / "a.json"), str(tmp_path / "b.json")])
    assert "True -> False if age >= 60 and age <= 64\n" in result.stdout
    assert "exact" not in result.stdout and "ranges that the rules were learned on" in result.stdout
