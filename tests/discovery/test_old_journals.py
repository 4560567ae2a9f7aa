"""Journals that the release of format version 1 wrote, each beside the pairs that it read from them."""

import json
from pathlib import Path

import pytest

from aether import load_observations, observe, save_observations

JOURNALS = sorted((Path(__file__).parent.parent / "fixtures" / "journals-1").glob("*.jsonl"))


def plain(value):
    if isinstance(value, frozenset):
        return sorted(map(plain, value))
    return list(map(plain, value)) if isinstance(value, tuple) else value


@pytest.mark.parametrize("path", JOURNALS, ids=lambda path: path.stem)
def test_a_journal_of_version_1_opens_and_means_the_same(path, tmp_path):
    assert json.loads(path.read_text().splitlines()[0])["version"] == 1
    seen = load_observations(path)
    lines = sorted(json.dumps(plain(pair), default=str) for pair in seen)
    assert lines == path.with_suffix(".txt").read_text().splitlines()
    assert observe(seen.domain, list(seen)) == seen
    save_observations(seen, tmp_path / "again.jsonl")
    assert load_observations(tmp_path / "again.jsonl") == seen
