"""Each audit against every truth that its premise allows. A floor must be the true minimum."""

from collections import Counter
from itertools import combinations, combinations_with_replacement, product

import pytest

from aether import (
    Partition,
    PremiseError,
    Ratio,
    audit,
    audit_candidates,
    audit_clusters,
    audit_columns,
    audit_links,
)
from proofs.theorem import exhaustive, theorem

VALUES = "ab"


def fits(truth, capacity, duplicates=0):
    """Whether the values of a truth keep to `capacity`. A row that abstains has None."""
    counts = Counter(value for value in truth if value is not None)
    return (
        all(map(capacity.get, counts))
        and sum(max(0, k - capacity[v]) for v, k in counts.items()) <= duplicates
    )


def truths(answered, capacity, duplicates=0):
    choices = [list(capacity) if given else [None] for given in answered]
    return [truth for truth in product(*choices) if fits(truth, capacity, duplicates)]


def premises(n):
    """Arguments of an audit, and what they allow. The value z is never given, and stands for all such."""
    for a, b in product(range(3), repeat=2):
        yield {"capacity": {"a": a, "b": b}}, {"a": a, "b": b, "z": n}
        for z in (0, 1, n):
            yield {"gold": list("a" * a + "b" * b + "z" * z)}, {"a": a, "b": b, "z": z}


def spelt(witness):
    return [value if value is None or isinstance(value, str) else "z" for value in witness]


def check_floors(result, wrong_sets):
    """The error and precision floors are attained, and the recall floor holds."""
    flagged = set(result.flagged.tolist())
    assert result.error_floor == min(map(len, wrong_sets)) == min(len(flagged & w) for w in wrong_sets)
    assert result.precision_floor == (Ratio(result.error_floor, len(flagged)) if flagged else None)
    if result.error_floor:
        assert all(result.recall_floor <= Ratio(len(flagged & w), len(w)) for w in wrong_sets)


def wrong_rows(answers, truth):
    return {row for row, pair in enumerate(zip(answers, truth, strict=True)) if pair[0] != pair[1]}


@theorem(
    "audit: the floor with capacities, duplicates and abstentions is the minimum, and its witness attains it"
)
def test_capacities_duplicates_and_abstentions():
    cases = 0
    for n in range(1, 5):
        for answers in combinations_with_replacement([*VALUES, None], n):
            for (arguments, capacity), d in product(premises(n), range(3)):
                cases += 1
                if not (allowed := truths(answers, capacity, d)):
                    with pytest.raises(PremiseError):
                        audit(answers, duplicates=d, **arguments)
                    continue
                result = audit(answers, duplicates=d, **arguments)
                check_floors(result, [wrong_rows(answers, truth) for truth in allowed])
                witness = spelt(result.witness())
                assert tuple(witness) in allowed and len(wrong_rows(answers, witness)) == result.error_floor
    assert cases == 34 * 36 * 3
    return exhaustive("n ≤ 4, capacities ≤ 2, d ≤ 2", cases)


@theorem("audit: the floor by group is the sum of the groups' minimums")
def test_groups():
    cases, by = 0, "xyxy"
    golds = [None, list("abz"), {"x": list("aa"), "y": list("bz")}]
    for answers, gold, d in product(product([*VALUES, None], repeat=4), golds, range(2)):
        result, least = audit(answers, gold, by=list(by), duplicates=d), 0
        witness = spelt(result.witness())
        for start, label in enumerate("xy"):
            capacity = Counter(gold[label] if isinstance(gold, dict) else gold or "abzz")
            allowed = truths(answers[start::2], capacity, d)
            least += min(len(wrong_rows(answers[start::2], truth)) for truth in allowed)
            assert tuple(witness[start::2]) in allowed
        assert result.error_floor == least == len(wrong_rows(answers, witness))
        cases += 1
    assert cases == 81 * 6
    return exhaustive("two groups of 2", cases)


@theorem("audit: folding text keeps the floor below the errors of an exact reading")
def test_folding():
    cases, spellings = 0, ["co", "Co.", "h"]
    for answers, truth in product(product(spellings, repeat=3), repeat=2):
        assert audit(answers, truth).error_floor <= len(wrong_rows(answers, truth))
        cases += 1
    assert cases == 27**2
    return exhaustive("n = 3", cases)


@theorem("audit_candidates: rows less a maximum matching is the minimum of misses")
def test_candidates():
    cases, subsets = 0, [s for k in range(4) for s in combinations("abc", k)]
    ways = [({}, Counter("abczzzz")), ({"gold": list("aabz")}, Counter("aabz"))]
    for lists, (arguments, capacity) in product(combinations_with_replacement(subsets, 4), ways):

        def misses(truth, lists=lists):
            return {row for row, given in enumerate(lists) if given and truth[row] not in given}

        result, allowed = audit_candidates(lists, **arguments), truths(lists, capacity)
        check_floors(result, list(map(misses, allowed)))
        witness = spelt(result.witness())
        assert tuple(witness) in allowed and len(misses(witness)) == result.error_floor
        cases += 1
    assert cases == 330 * 2
    return exhaustive("n = 4, three values", cases)


def subsets_of(items):
    return [chosen for k in range(len(items) + 1) for chosen in combinations(items, k)]


@theorem("audit_links: links less a maximum matching is the minimum of false links")
def test_links():
    cases = 0
    for links, limit in product(subsets_of(list(product(range(3), repeat=2))), (1, 2)):
        left, right = [a for a, _ in links], [b for _, b in links]
        rows = set(range(len(links)))
        allowed = [
            true
            for true in subsets_of(range(len(links)))
            if len({left[i] for i in true}) == len(true)
            and max(Counter(right[i] for i in true).values(), default=0) <= limit
        ]
        result = audit_links(left, right, right_capacity=limit)
        check_floors(result, [rows.difference(true) for true in allowed])
        assert tuple(result.witness()) in allowed and len(result.witness()) == len(links) - result.error_floor
        cases += 1
    assert cases == 2**9 * 2
    return exhaustive("3 × 3 records, capacities ≤ 2", cases)


@theorem("audit_columns: answers less a maximum-weight matching on votes is the minimum of all errors")
def test_columns():
    cases, rows = 0, list(combinations_with_replacement([*VALUES, None], 3))
    ways = [({}, Counter("abzzz")), ({"gold": list("aaz")}, Counter("aaz"))]
    for table, (arguments, capacity) in product(combinations_with_replacement(rows, 3), ways):
        result = audit_columns(dict(enumerate(zip(*table, strict=True))), **arguments)
        assert result.joint_floor == min(
            sum(
                answer not in (None, value) for row, value in zip(table, truth, strict=True) for answer in row
            )
            for truth in truths(list(map(any, table)), capacity)
        )
        assert result.recovery_ceiling == Ratio(len(set(table)), 3)
        cases += 1
    assert cases == 220 * 2
    return exhaustive("3 rows of 3 answers", cases)


@theorem("audit_clusters: the record floor is the minimum, and the link floor holds")
def test_clusters():
    cases = 0
    for edges, sources in product(
        subsets_of(list(combinations(range(4), 2))), ["uuuu", "uuvv", "uuvw", "uuww"]
    ):
        clusters, unique = Partition.from_edges(4, edges), sorted(set(sources) - {"w"})
        result = audit_clusters(clusters, list(sources), unique=unique)
        checked = [record for record in range(4) if sources[record] in unique]
        # Entity e is the one that cluster e stands for, if there is such a cluster.
        allowed = [
            t
            for t in product(range(4), repeat=4)
            if len({(sources[r], t[r]) for r in checked}) == len(checked)
        ]
        firsts = clusters.representatives.tolist()
        check_floors(result, [{r for r in checked if truth[r] != firsts[r]} for truth in allowed])
        fewest = min(sum(truth[a] != truth[b] for a, b in edges) for truth in allowed)
        assert bool(fewest) <= result.link_floor <= fewest
        cases += 1
    assert cases == 2**6 * 4
    return exhaustive("every graph on 4 records", cases)
