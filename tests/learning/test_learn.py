"""`learn`, `repair`, `recompress` and `verify`, beyond the sizes that the proofs exhaust."""

import enum
import pickle
import random
from collections import Counter
from itertools import combinations_with_replacement
from math import comb, prod

import attrs
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aether import (
    Certificate,
    Contradiction,
    DomainError,
    InputError,
    Language,
    learn,
    observe,
    recompress,
    repair,
    strategies,
    tally,
    verify,
)
from aether import domains as d
from aether._language.language import WEIGHTS
from aether.examples import RANKS, Board, Hand, legal, poker, poker_examples
from tests.worlds import BIT, DIE, WORLDS

DICE = d.Record(a=DIE, b=DIE, c=d.Nominal("uvw"))


def outcome(x):
    return "double" if x.a == x.b else "high" if x.a > 4 and x.c == "u" else "low" if x.b == 1 else "plain"


PAIRS = [(x, outcome(x)) for x in DICE]
SEEN = observe(DICE, PAIRS)


def test_the_classes_of_tic_tac_toe():
    assert Counter(map(legal, Board)) == {"X won": 626, "O won": 316, "draw": 16, "other": 18_725}


def test_the_classes_of_poker():
    counts = Counter()
    # Suits matter only in whether all five agree, which needs five different ranks.
    for ranks in combinations_with_replacement(RANKS, 5):
        hands, flushes = prod(comb(4, times) for times in Counter(ranks).values()), 4 * (len(set(ranks)) == 5)
        counts[poker(list(zip(ranks, "cdhsc", strict=True)))] += hands - flushes
        counts[poker([(rank, "c") for rank in ranks])] += flushes
    assert counts == {
        "royal flush": 4,
        "straight flush": 36,
        "four of a kind": 624,
        "full house": 3_744,
        "flush": 5_108,
        "straight": 10_200,
        "three of a kind": 54_912,
        "two pair": 123_552,
        "pair": 1_098_240,
        "high card": 1_302_540,
    }
    assert counts.total() == Hand.count


def test_poker_is_learned_from_49_hands():
    examples = poker_examples()
    assert len(set(examples)) == 49
    assert all(poker(hand) == label for hand, label in examples)
    hands = Hand.sample(3000)
    assert sum(map(str.__eq__, learn(observe(Hand, examples)).predict(hands), map(poker, hands))) > 2950


@pytest.mark.parametrize("world", WORLDS)
def test_random_labels_are_fitted_on_any_domain(world):
    domain, draw = WORLDS[world], random.Random(0)
    pairs = [(x, draw.choice("abc")) for x in dict.fromkeys(domain.sample(20))]
    certificate = learn(observe(domain, pairs), effort=0)
    assert verify(certificate, observe(domain, pairs))
    assert [(x, certificate(x)) for x, _ in pairs] == pairs


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(
    max_examples=30, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.data())
def test_any_certificate_is_repaired_and_recompressed(data):
    domain = data.draw(strategies.domains(max_depth=1))
    observations = data.draw(strategies.observation_sets(domain, "bcd", max_size=20))
    repaired = repair(data.draw(strategies.certificates(domain, "ab")), observations)
    shorter = recompress(repaired, observations)
    assert verify(repaired, observations)
    assert verify(shorter, observations)
    assert shorter.bits <= repaired.bits


@pytest.mark.parametrize("world", WORLDS)
def test_a_named_point_is_that_point_and_no_other(world):
    domain = WORLDS[world]
    values = list(dict.fromkeys(domain.sample(60)))
    bare = Language(without=WEIGHTS)
    certificate = learn(
        observe(domain, [(x, at < 2) for at, x in enumerate(values)]), language=bare, effort=0
    )
    assert sorted(certificate.decide(values[:2])) == [0, 1]
    assert set(certificate.decide(values[2:])) == {-1}


def test_learning_a_label_at_a_time_meets_new_classes():
    pairs = sorted(PAIRS[::2], key=lambda pair: pair[1])
    seen = observe(DICE, pairs[:1])
    first = certificate = learn(seen)
    for pair in pairs[1:]:
        seen = seen.observe(*pair)
        certificate = repair(certificate, seen)
        assert verify(certificate, seen)
    assert (first.labels, certificate.labels) == (("double",), ("double", "high", "low", "plain"))
    assert recompress(certificate, seen).bits <= min(certificate.bits, learn(seen).bits)


def test_a_loaded_certificate_is_repaired_with_the_real_enums():
    colour = enum.Enum("Colour", "RED BLUE")
    domain = d.Record(colour=d.of(colour), on=BIT)
    loaded = Certificate.from_json(learn(observe(domain, [((colour.RED, True), colour.BLUE)])).to_json())
    seen = observe(domain, [(x, x.colour) for x in domain])
    assert verify(repair(loaded, seen), seen)


def test_a_domain_of_10_to_the_30_values():
    domain = d.Vector(d.Integers(0, 9), 30)
    certificate = learn(observe(domain, [(x, x[7] > x[20]) for x in domain.sample(200)]), effort=0.1)
    assert certificate.columns == ("x[7]", "x[20]")


def test_a_contradiction_stays_one():
    bottom = SEEN.observe((1, 1, "u"), "low")
    assert isinstance(bottom, Contradiction)
    assert learn(bottom) is bottom


def test_a_tally_leaves_noise_as_exceptions():
    noise = [(PAIRS[at][0], "high") for at in (3, 40, 50)]
    counts = tally(DICE, PAIRS * 5 + noise)
    certificate = learn(counts)
    assert verify(certificate, SEEN)
    assert set(verify(certificate, counts).failures) == {(x, y, outcome(x)) for x, y in noise}
    assert (
        sum(sum(rule.counts) for rule in certificate.rules) + sum(certificate.default_counts) == counts.total
    )


def test_only_an_exact_search_over_every_atom_claims_to_be_shortest():
    domain = d.Record(a=DIE, c=d.Nominal("uvw"))
    many = observe(domain, [(x, x.a > 2 and x.c != "u") for x in domain])
    few = observe(domain, list(many)[::2])
    assert learn(few).proven_shortest
    assert "proven shortest" in str(learn(few))
    unproven = [
        learn(many),
        learn(few, effort=0),
        learn(few, independent=True),
        learn(tally(domain, few)),
        learn(observe(d.Reals(), [(0.1, "a"), (0.7, "b")])),
        learn(observe(d.Nominal(range(40)), [(0, "a"), (1, "b")])),
        repair(learn(few), many),
    ]
    assert not any(certificate.proven_shortest for certificate in unproven)


def test_no_default_is_left_that_decides_nothing():
    domain = d.Record(a=d.Integers(0, 40), b=d.Integers(0, 40))
    for seed in range(4):
        seen = observe(domain, [(x, x.a * x.b >= 300) for x in domain.sample(700, seed=seed)])
        assert sum(learn(seen, effort=0).default_counts) > 0


@pytest.mark.parametrize("default", [..., "plain", "double"])
def test_independent_rules_each_stand_alone(default):
    certificate = learn(SEEN, independent=True, default=default)
    assert certificate.independent
    assert default in (..., certificate.default)
    assert verify(attrs.evolve(certificate, rules=certificate.rules[::-1]), SEEN)
    for rule in certificate.rules:
        decided = attrs.evolve(certificate, rules=(rule,)).decide(DICE)
        assert {y for (_, y), at in zip(PAIRS, decided, strict=True) if at == 0} == {rule.label}
        assert rule.label != certificate.default


def test_a_watcher_sees_progress_and_can_stop_the_search():
    shares = []
    assert learn(SEEN, watch=lambda done: shares.append(done) or True) == learn(SEEN)
    assert shares
    assert all(0 <= share <= 1 for share in shares)
    stopped = learn(SEEN, watch=lambda done: False)
    assert stopped.capped == "time"
    assert verify(stopped, SEEN)


def test_verify_names_what_a_wrong_certificate_gets_wrong():
    wrong = attrs.evolve(learn(SEEN), rules=(), default="plain")
    result = verify(wrong, SEEN)
    assert not result
    assert set(result.failures) == {(x, y, "plain") for x, y in PAIRS if y != "plain"}
    assert str(result) == f"the rules fit {108 - len(result.failures)} of 108 observations"


def test_verify_does_not_use_the_evaluator(monkeypatch):
    certificate = learn(SEEN)
    monkeypatch.setattr("aether._language.evaluator.Evaluator.exact", None)
    with pytest.raises(TypeError):
        certificate.predict(DICE)
    assert verify(certificate, SEEN)


def test_observations_are_pickled():
    values = (SEEN, tally(DICE, PAIRS), Language(without="lines"))
    assert pickle.loads(pickle.dumps(values)) == values


def test_a_prediction_outside_a_declared_domain_is_refused():
    with pytest.raises(DomainError, match="value 2 of 2: b is 7"):
        learn(SEEN).predict([(1, 1, "u"), (1, 7, "u")])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: learn(PAIRS), "a list is not observations"),
        (lambda: learn(observe(DICE)), "no observations"),
        (lambda: learn(SEEN, max_rules=1), "use tally"),
        (lambda: learn(tally(DICE, PAIRS), max_rules=-1), "max_rules is -1"),
        (lambda: learn(SEEN, effort=float("nan")), "effort is nan"),
        (lambda: learn(SEEN, language=["lines"]), "use aether.Language"),
        (lambda: learn(SEEN, default="plain"), "goes with independent=True"),
        (lambda: learn(SEEN, independent=True, default="odd"), "default is 'odd'"),
        (lambda: learn(observe(d.Integers(), [(n, n) for n in range(1001)])), "the limit is 1,000"),
        (lambda: repair(learn(SEEN), observe(DIE, [(1, "a")])), "own domain"),
        (lambda: verify(learn(SEEN), observe(DIE, [(1, "a")])), "own domain"),
        (lambda: verify(learn(SEEN), PAIRS), "give an ObservationSet or a Tally"),
        (lambda: recompress(learn(observe(DICE, PAIRS[:1])), SEEN), "call repair"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
