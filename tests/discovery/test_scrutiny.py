"""Discovery over texts and trees: shrinking, near misses, plain conditions and approximate rules."""

import gc
import re

from aether import Certificate, discover
from aether import domains as d

Sums = d.Grammar(
    {
        "<start>": ["<sum>"],
        "<sum>": ["<digit>", "<digit>", "(<sum>)", "<sum>-<sum>", "<sum>%<sum>"],
        "<digit>": list("0012345"),
    },
    max_size=30,
)
Clock = d.Grammar(
    {
        "<start>": ["<hour><zone>", "<hour>:<minute><zone>"],
        "<hour>": [f"{hour:02}" for hour in range(24)],
        "<minute>": ["00", "15", "30", "60"],
        "<zone>": ["Z", "z", "+01"],
    }
)


def general(found):
    return [str(rule) for rule in found.certificate.rules if " if x is " not in str(rule)]


def test_a_long_failing_example_is_shrunk_to_its_cause():
    example = "the quick brown fox ^ jumps over the lazy dog"
    usual = gc.get_threshold()
    found = discover(
        lambda text: "^" in text, d.Text(), 40, examples=["the lazy dog", "a fox jumps", example]
    )
    assert "^" in [call.point for call in found.calls if call.purpose == "shrink"]
    assert general(found) == ['True if x contains "^"'] and gc.get_threshold() == usual


def test_a_cause_beyond_the_language_gets_short_rules_that_are_called_approximate():
    def fails(text):
        try:
            return eval(text) is None
        except ZeroDivisionError:
            return True

    found = discover(fails, Sums, 70, examples=["1%(2-2)", "1%2"])
    assert sum(rule.count(" and ") + 1 for rule in general(found)) <= 4
    assert re.search(r"approximate: of \d+ observations, they fit \d+ only by naming", found.verdict)
    assert all(found.certificate(point) == label for point, label in found.observations)
    failing = list(filter(fails, Sums.sample(100)))
    assert sum(found.certificate.predict(failing)) >= 0.8 * len(failing)


def test_an_optional_symbol_is_named_where_a_test_of_the_text_would_do():
    found = discover(lambda text: text.endswith("z") and ":60" not in text, Clock, 150)
    assert general(found) == ["True if <minute> is not '60' and <zone> = z"]
    again = Certificate.from_text(str(found.certificate), Clock)
    assert again.predict(["09z", "09:60z", "09:15z"]) == [True, False, True]


def test_the_usual_label_is_the_default():
    found = discover(lambda text: "#" in text or "@" in text, d.Text(), 80, examples=["a#", "b@c", "abc"])
    assert sorted(general(found)) == ['True if x contains "#"', 'True if x contains "@"']


def test_each_number_of_an_example_is_tried_as_zero():
    found = discover(lambda text: text == "scale 1024/0 px", d.Text(), 30, examples=["scale 1024/768 px"])
    assert True in found.certificate.labels
