"""Every export of a scorecard gives its labels, points and probabilities."""

import attrs
import numpy as np
import pytest

from aether import learn_scorecard

ODD = "it's {0}\"; --"


@attrs.frozen
class Asking:
    """A scorecard whose exports give the points or the probability of one label."""

    card: object
    output: str
    label: object

    @property
    def domain(self):
        return self.card.domain

    def to_sql(self, dialect):
        return self.card.to_sql(dialect, output=self.output, label=self.label)

    def to_python(self):
        key = "" if self.output == "points" and self.card.is_binary else f"[{self.label!r}]"
        function = "points" if self.output == "points" else "probabilities"
        return f"{self.card.to_python()}\npredict = lambda x: {function}(x){key}"


@pytest.fixture(scope="module", params=[2, 4])
def learned(request):
    random = np.random.default_rng(0)
    size, kind = random.integers(0, 40, 900) / 4, random.choice(["a", ODD, "c"], 900)
    level = (size / 3 + (kind == ODD) + random.normal(size=900)).clip(0, 3.9) * request.param // 4
    rows = [
        {"tally": None if at % 9 == 0 else size[at], "points": str(kind[at]), "sum": at % 5}
        for at in range(900)
    ]
    labels = np.array(["low", ODD, "high", "top"])[level.astype(int)]
    return learn_scorecard(rows, labels), [*rows[:200], {"tally": 1e9, "points": "new", "sum": 0}]


def test_labels_agree_even_on_ties(export, learned):
    card, rows = learned
    flat = tuple(attrs.evolve(rule, points=tuple(np.sign(rule.points).tolist())) for rule in card.rules[:2])
    level = (0,) * len(card.scored)
    cards = [card, attrs.evolve(card, rules=flat, head_starts=level), attrs.evolve(card, rules=())]
    assert len(set(card.predict(rows))) > 1
    assert export(cards, rows) == [each.predict(rows) for each in cards]


def test_points_and_probabilities_agree(export, learned):
    card, rows = learned
    steep = attrs.evolve(card, unit=500.0)
    for each in (card, steep):
        chances = export([Asking(each, "probability", label) for label in card.labels], rows)
        assert pytest.approx(each.probabilities(rows), abs=1e-12) == np.array(chances, float).T
    points = export([Asking(card, "points", label) for label in card.scored], rows)
    assert np.array(points).T.ravel().tolist() == card.points(rows).ravel().tolist()
