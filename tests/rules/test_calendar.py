"""The parts of a date mean what the calendar says, and are found."""

import calendar
import datetime

import pytest

from aether import Certificate, discover, learn, observe, verify
from aether import domains as d

DAYS = d.Dates(datetime.date(1890, 1, 1), datetime.date(2110, 12, 31))
SECONDS = d.Dates(datetime.date(1960, 1, 1), datetime.date(1980, 1, 1), "s")


def length(year, month):
    return calendar.monthrange(year + (month - 1) // 12, (month - 1) % 12 + 1)[1]


@pytest.mark.parametrize("domain", [DAYS, SECONDS])
@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: x.day > 20, "day(x) > 20"),
        (lambda x: x.month == 2, "month(x) = Feb"),
        (lambda x: x.year % 4 == 0, "year(x) mod 4 = 0"),
        (lambda x: length(x.year, x.month) - x.day <= 2, "days to month end(x) <= 2"),
    ],
)
def test_a_part_of_a_date_is_learned(domain, function, words):
    seen = observe(domain, [(x, function(x)) for x in domain.sample(500)])
    rules, fresh = learn(seen), domain.sample(2000, seed=1)
    written = Certificate.from_text(f"if {words} then True\notherwise False", domain, labels=(False, True))
    assert rules.condition_count == 1
    assert rules.predict(fresh) == written.predict(fresh) == list(map(function, fresh))
    assert verify(Certificate.from_json(rules.to_json()), seen)


def test_a_day_that_another_month_lacks_is_discovered():
    domain = d.Record(start=DAYS, term=d.Integers(0, 36))
    found = discover(lambda start, term: start.day > length(start.year, start.month - term), domain, 200)
    assert [str(rule) for rule in found.certificate.rules] == [
        "True if day(start) > days in (month(start) - term)"
    ]
