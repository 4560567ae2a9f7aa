"""From few labels, rival lists vote, and the rules say what is left open."""

import pickle
import random
from dataclasses import dataclass
from typing import Annotated

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aether import Certificate, learn, observe, recompress, strategies, tally, verify
from aether import domains as d
from aether.examples import Hand, poker, poker_examples

Job = d.Record(size=d.Integers(0, 9), urgent=d.of(bool), paid=d.of(bool), team=d.Nominal("abcd"))


def is_first(job):
    return job.urgent and job.size >= 5


def labelled(jobs):
    return observe(Job, [(job, is_first(job)) for job in jobs])


# Nothing here tells `urgent` from `paid`.
CONFOUNDED = labelled(job for job in Job if job.urgent == job.paid)


def test_the_vote_sets_aside_accidents_that_are_shorter_than_the_truth():
    deals = Hand.sample(500)
    truth, rescued = list(map(poker, deals)), 0
    for seed in range(8):
        seen = observe(Hand, poker_examples(3, seed=seed))
        rules = learn(seen)
        shortest = recompress(rules, seen)
        assert verify(rules, seen) and shortest.bits <= rules.bits
        assert rules.predict(deals) == truth or rules.doubt
        rescued += rules.predict(deals) == truth and shortest.predict(deals) != truth
    assert rescued >= 2


def test_a_question_parts_the_rivals_and_its_answer_ends_the_doubt():
    rules = learn(CONFOUNDED)
    (question,) = rules.doubt.questions
    job = question.value
    assert job.urgent != job.paid and job.size >= 5
    assert rules(job) == question.label != question.rival_label
    assert question.against == pytest.approx(0.5, abs=0.1)
    assert rules.doubt.share == 0.25
    assert ("urgent" in question.rival_rule) != ("urgent" in str(rules.rules[0]))
    settled = learn(CONFOUNDED.observe(job, is_first(job)))
    assert settled.doubt is None and settled.notes == ()
    assert settled.predict(list(Job)) == list(map(is_first, Job))


def test_the_words_of_a_doubt_are_printed_saved_and_skipped_when_read_back():
    rules = learn(CONFOUNDED)
    assert "about 25.0% of the domain" in str(rules) and "Label next: (size=" in str(rules)
    loaded = Certificate.from_json(rules.to_json())
    assert loaded == rules and str(loaded) == str(rules) and loaded.doubt is None
    assert rules.edited(str(rules)) is rules
    assert pickle.loads(pickle.dumps(rules)).doubt == rules.doubt


@pytest.mark.parametrize("seed", range(5))
def test_plenty_of_labels_leave_no_doubt(seed):
    assert learn(labelled(random.Random(seed).sample(list(Job), 100))).doubt is None


def test_rules_that_are_proven_shortest_stay_so_and_still_show_doubt():
    flags = d.Record(a=d.of(bool), b=d.of(bool))
    seen = observe(flags, [((False, False), "off"), ((True, True), "on")])
    rules = learn(seen)
    assert rules.proven_shortest and rules.bits == recompress(rules, seen).bits
    assert all(each.value.a != each.value.b for each in rules.doubt.questions)


def test_there_is_no_vote_on_noisy_labels_on_rules_that_stand_alone_or_in_a_quick_search():
    assert learn(tally(Job, list(CONFOUNDED))).doubt is None
    assert learn(CONFOUNDED, independent=True).doubt is None
    assert learn(CONFOUNDED, effort=0.5).doubt is None


@dataclass(frozen=True)
class Span:
    start: Annotated[int, range(10)]
    end: Annotated[int, range(10)]

    def __post_init__(self):
        if self.start > self.end:
            raise ValueError("it ends before it starts")


def test_only_values_that_the_class_accepts_are_asked_about():
    rules = learn(observe(d.of(Span), [(Span(n, n), n >= 5) for n in range(10)]))
    assert rules.doubt.questions
    assert all(each.value.start < each.value.end for each in rules.doubt.questions)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_voted_rules_fit_and_ask_only_about_new_values_of_the_domain(data):
    domain = data.draw(strategies.domains())
    seen = data.draw(strategies.observation_sets(domain, "pqr", max_size=16))
    rules = learn(seen)
    assert verify(rules, seen)
    for question in rules.doubt.questions if rules.doubt else ():
        assert rules(question.value) == question.label != question.rival_label
        assert len(seen.observe(question.value, question.label)) == len(seen) + 1
