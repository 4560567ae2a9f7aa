"""Types as a user sees them. tests/test_install.py repeats this on the built wheel."""

import sys

from tests.typing.check import check_types


def test_a_strict_user_gets_precise_types_and_must_handle_refusals(tmp_path, cache):
    check_types(sys.executable, tmp_path, cache.mkdir("mypy"))
