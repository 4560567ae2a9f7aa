"""Rules planted in a table of bookings come back as they were written."""

import numpy as np
import pandas as pd
import pytest

from aether import Certificate, learn, learn_table, observe, verify
from aether import domains as d


def bookings(n=3000, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "made": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, n), "D"),
            "booked": random.uniform(50, 900, n).round(2),
            "nights": random.integers(1, 15, n),
            "country": random.choice([f"C{i:02}" for i in range(90)], n),
            "member": random.random(n) < 0.3,
        }
    )
    frame["arrival"] = frame.made + pd.to_timedelta(random.integers(0, 200, n), "D")
    frame["paid"] = (frame.booked + random.normal(0, 15, n)).round(2)
    return frame


FRAME, FRESH = bookings(), bookings(seed=1)

PLANTED = [
    (lambda f: f.booked - f.paid < -10, ["booked - paid"]),
    (lambda f: (f.paid - f.booked > 17.5) & f.member, ["booked - paid", "member"]),
    (lambda f: (f.paid - f.booked).abs() > 25, ["|booked - paid|"]),
    (lambda f: f.booked / f.nights > 123, ["booked / nights"]),
    (lambda f: (f.booked > 437.25) & (f.nights < 4), ["booked ", "nights"]),
    (lambda f: (f.arrival - f.made).dt.days > 137, ["arrival - made"]),
    (lambda f: f.arrival.dt.day_of_week > 4, ["weekday(arrival)"]),
    (lambda f: f.country.isin(["C03", "C17", "C44", "C80", "C89"]), ["country"]),
]


@pytest.mark.parametrize(("planted", "subjects"), PLANTED, ids=[" ".join(s) for _, s in PLANTED])
def test_a_planted_rule_comes_back_whole(planted, subjects):
    rules = Certificate.from_json(learn_table(FRAME, planted(FRAME)).to_json())
    texts = [condition.text for rule in rules.rules for condition in rule.conditions]
    assert len(texts) == len(subjects)
    assert all(subject in text and "*" not in text for subject, text in zip(subjects, texts, strict=True))
    assert rules.predict(FRAME) == list(planted(FRAME))
    assert np.mean(rules.predict(FRESH) == planted(FRESH)) > 0.998


def test_a_relation_comes_back_whole_from_a_long_noisy_table():
    frame = bookings(30_000)
    flipped = np.random.default_rng(1).random(len(frame)) < 0.03
    rules = learn_table(frame, (frame.booked - frame.paid < -10) ^ flipped)
    assert rules.condition_count == 1
    assert np.mean(rules.predict(FRESH) == (FRESH.booked - FRESH.paid < -10)) > 0.998


def test_round_bounds_are_kept_and_the_lower_comes_first():
    rules = learn_table(FRAME[["booked"]], FRAME.booked.between(500, 800))
    assert str(rules.rules[0]).replace("=", "") == "True if booked > 500 and booked < 800"


@pytest.mark.parametrize("members", [3, 9])
def test_many_categories_form_sets_in_a_declared_type(members):
    domain = d.Record(code=d.Nominal(range(100)), open=d.of(bool))
    seen = observe(domain, [(x, x.open and x.code in range(5, 5 + 7 * members, 7)) for x in domain])
    rules = learn(seen)
    assert verify(rules, seen)
    assert rules.condition_count == 2
