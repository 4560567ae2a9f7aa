import attrs

from aether import discover
from aether import domains as d


def test_inputs_without_a_rule_are_listed_as_values_whatever_their_label():
    words = d.Text(alphabet="ab", max_size=3)
    found = discover(lambda text: "fails" if "a" in text else "passes", words, explain="fails")
    text = 'if x is aba then passes\nelse if x contains "a" then fails\notherwise passes'
    printed = str(attrs.evolve(found, certificate=found.certificate.edited(text)))
    assert "No rule was found for 1 input:\n    'aba'  # passes" in printed
