"""Ask and tell, and the parts that choose the queries."""

import numpy as np
import pandas as pd
import pytest

from aether import InputError, learn, next_queries, observe
from aether import domains as d
from aether._discovery.evidence import Evidence
from aether._language.language import DEFAULT_LANGUAGE
from aether._search.rivals import Spellings, rivals_of
from aether._search.rule_lists import Points, mistakes
from aether.domains._variation import Variation
from aether.examples import Board, Hand, legal

Job = d.Record(size=d.Integers(0, 9999), urgent=d.of(bool), zone=d.Nominal("abcdef"))


def slow(job):
    return job.size > 6543 and not job.urgent


def test_batches_of_answers_lead_to_the_rule():
    seen = observe(Job)
    for _ in range(12):
        batch = next_queries(seen, 6)
        assert len(set(batch) - set(dict(seen))) == 6
        seen = seen.join(observe(Job, [(job, slow(job)) for job in batch]))
    jobs = [Job.validate((size, urgent, "c")) for size in (0, 6543, 6544) for urgent in (False, True)]
    assert learn(seen).predict(jobs) == list(map(slow, jobs))


def test_queries_depend_on_the_observations_and_the_seed_alone():
    pairs = [(job, slow(job)) for job in Job.sample(20)]
    batch = next_queries(observe(Job, pairs), 40)
    assert (
        batch == next_queries(observe(Job, pairs[::-1]), 40) != next_queries(observe(Job, pairs), 40, seed=1)
    )
    assert len(set(batch)) == 40


def test_only_unlabelled_rows_of_a_pool_are_offered():
    jobs = Job.sample(30)
    seen = observe(Job, [(job, slow(job)) for job in jobs[:10]])
    frame = pd.DataFrame(jobs + jobs).assign(note="ignored")
    for pool in (jobs, frame):
        assert sorted(next_queries(seen, 99, pool=pool)) == sorted(jobs[10:])
    assert set(next_queries(seen, 99, pool=jobs, where=lambda x: x.urgent)) == {
        j for j in jobs[10:] if j.urgent
    }
    assert (
        next_queries(seen, 3, pool=jobs[:10]) == next_queries(seen, 3, pool=[]) == next_queries(seen, 0) == []
    )


def test_a_pool_is_searched_for_the_threshold():
    jobs = Job.sample(2000)
    seen = observe(Job)
    for _ in range(15):
        seen = seen.join(observe(Job, [(job, slow(job)) for job in next_queries(seen, 4, pool=jobs)]))
    assert learn(seen).predict(jobs) == list(map(slow, jobs))


def test_a_contradiction_is_refused_with_its_point():
    with pytest.raises(InputError, match="7 is labelled both"):
        next_queries(observe(d.Integers(0, 9), [(7, "a"), (7, "b")]))


def test_every_rival_fits_the_observations():
    evidence = Evidence.of(
        observe(Board, [(x, legal(x)) for x in Board.sample(150, seed=2)]), DEFAULT_LANGUAGE
    )
    plan, random = evidence.plan(evidence.revised(None)), np.random.default_rng(0)
    spellings, observed, lengths = Spellings(evidence.fit), Points(evidence.rows.points), set()
    for place, (label, rule) in enumerate(plan[1:], 1):
        for rival, merged in rivals_of(plan, place, spellings, observed, random):
            changed = [
                (label, list(rival)) if at == place else each for at, each in enumerate(plan) if at != merged
            ]
            assert not mistakes(changed, evidence.rows).any()
            lengths.add(len(rival) - len(rule))
    assert {0, 1} <= lengths


def test_two_halves_of_a_rule_have_their_merge_as_a_rival():
    domain = d.Record({name: d.of(bool) for name in "abc"})
    evidence = Evidence.of(observe(domain, [(x, x.a and x.b) for x in domain]), DEFAULT_LANGUAGE)
    spellings = Spellings(evidence.fit)
    spelt = {str(c): c for c in map(spellings.condition, range(len(spellings.prices)))}
    plan = [(0, []), *((1, [spelt["a"], spelt["b"], spelt[half]]) for half in ("c", "not c"))]
    rivals = rivals_of(plan, 2, spellings, Points(evidence.rows.points), np.random.default_rng(0))
    assert ((spelt["a"], spelt["b"]), 1) in list(rivals)


@pytest.mark.parametrize(
    "domain",
    [
        Board,
        Hand,
        Job,
        d.Nominal("a"),
        d.Record(
            n=d.Integers(0, 2**70), x=d.Reals(0, 1e30), ids=d.SetOf(d.Integers(2**64), max_size=3, min_size=1)
        ),
        d.Record(n=d.Integers(), x=d.Reals(), y=d.Reals(-1, 1), day=d.Dates(), k=d.Maybe(d.Cyclic(range(7)))),
        d.Maybe(d.ListOf(d.SetOf(d.Maybe(d.Ordinal("abc"))), max_size=3)),
        d.BagOf(d.Maybe(d.Record(n=d.Integers(0, 3), on=d.of(bool))), max_size=4),
    ],
)
def test_edits_stay_in_the_domain(domain):
    variation, random = Variation.of(domain), np.random.default_rng(0)
    codes, shares, slots = domain._draw(200, random), random.random(200), np.arange(len(domain.slots))
    for edited in (
        variation.tweaked(variation.tweaked(codes, random), random),
        variation.shrunk(codes.take(slice(3))),
        variation.redrawn(codes, shares, random),
        variation.at_landmarks(codes, shares, random),
        variation.between(codes, codes.take(slice(None, None, -1)), slots, random),
    ):
        assert domain._encode(domain._decode(edited)).exact_keys() == edited.exact_keys()
