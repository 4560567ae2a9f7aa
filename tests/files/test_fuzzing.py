from collections import Counter

from tests.files.fuzz import trial


def test_a_damaged_file_gives_a_table_or_a_message(tmp_path):
    outcomes = Counter(trial(seed, tmp_path) for seed in range(40))
    assert min(outcomes["read"], outcomes["refused"]) > 5
