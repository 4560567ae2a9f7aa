"""The prices of patterns are a prefix code over all of them, though a sample proposes only a few."""

import math
from itertools import combinations, product

from aether import Language
from aether import domains as d
from aether._language.describing import applied
from aether._language.language import families
from aether._language.patterns import CLASSES, GAP, KINDS, as_pattern, item_bits, pattern_bits, set_bits
from proofs.test_kraft import FEATURES, ONE, points_share, share
from proofs.theorem import Evidence, exhaustive, theorem
from tests.worlds import TEXT_WORLDS, conditions_on

ALPHABETS = (None, "a", "a1é😀")


@theorem(FEATURES)
def test_all_patterns():
    """If the next item has a share r < 1 after any other, all patterns have at most r / (1 - r)."""
    latin = [*map(chr, range(256)), "😀", *CLASSES, GAP]
    for alphabet in ALPHABETS:
        most = max(
            share(item_bits(item, alphabet, after_letter) for item in latin)
            + (0x110000 - 257) * 2 ** -item_bits("中", alphabet, after_letter)
            for after_letter in (False, True)
        )
        for item in ("a", "中"):  # what a pattern costs beyond its items
            extra = pattern_bits(item, alphabet) - item_bits(item, alphabet)
            assert 0.9 < 2**-extra * most / (1 - most) <= ONE
    return exhaustive("the next item, over all of Unicode, with and without an alphabet", 2 * len(ALPHABETS))


@theorem(FEATURES)
def test_short_patterns_and_sets():
    items = ["a", "1", *CLASSES, GAP]
    patterns = [as_pattern(each) for size in range(1, 5) for each in product(items, repeat=size)]
    sets = [each for size in range(1, 9) for each in combinations(["a", "1", *KINDS], size)]
    assert 0.7 < share(pattern_bits(pattern, "a1") for pattern in patterns) <= ONE
    assert share(set_bits(each, "a1") for each in sets) <= ONE
    return exhaustive(
        "patterns of up to 4 items, and all sets, over two characters", len(patterns) + len(sets)
    )


@theorem(FEATURES)
def test_the_operations_of_a_text_share_its_family():
    [family] = [family for _, family in families(d.Text(), Language()) if family.kind == "text"]
    text, bits = family.subject, pattern_bits("a")
    seeking = ("contains", "starts_with", "ends_with", "is_text", "has_only", "times_in")
    counts = applied("compare", *[applied("times_in", text, k="a")] * 2)
    # Each at its price less that of its patterns, which have a share of 1 at most.
    parts = [(applied(op, text, k="a"), bits) for op in seeking] + [(counts, 2 * bits)]
    parts += [(applied("is_text", text, k=""), 0), (applied("largest_number", text), 0)]
    assert math.isclose(share(family.price(each.expression) - own for each, own in parts), 1)
    return exhaustive("the operations on text", len(parts))


@theorem(FEATURES)
def test_the_conditions_that_samples_of_text_propose():
    for domain in TEXT_WORLDS.values():
        found = (
            c
            for seed in (0, 1)
            for _, tests in conditions_on(domain, domain.sample(60, seed=seed))
            for c in tests
        )
        bits = {(c.text, round(c.bits, 9)): c.bits for c in found}
        assert len(bits) > 500
        assert share(bits.values()) + points_share(domain) <= ONE, domain
    return Evidence("checked on the conditions that two samples of text bring up")
