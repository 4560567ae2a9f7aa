"""Conditions on text mean what they say, in every form."""

import random

import pytest

from aether import Certificate, DomainError, FormatError, InputError, Language, learn, observe, verify
from aether import domains as d
from aether._language.evaluator import Evaluator
from aether._language.language import DEFAULT_LANGUAGE
from aether._language.reading.conditions import ConditionParser
from aether._learning.verify import holds
from aether._rules.saved import seal, unseal
from aether.domains._base import encode
from tests.worlds import TEXT_WORLDS, conditions_on

TEXT = d.Text()


def rule(words, domain=TEXT):
    return Certificate.from_text(f"if {words} then True\notherwise False", domain, labels=(False, True))


@pytest.mark.parametrize(
    ("words", "passing", "failing"),
    [
        ('x contains "a b"', ["a b", "\nxa b"], ["", "A b", "ab"]),
        ('x does not contain " and "', ["", "and"], ["a and b"]),
        ('x contains "if a then b"', ["if a then b"], ["if a"]),
        ('x contains "\\"\\\\\\n"', ['"\\\n'], ['"\\n']),
        ('x starts with "0" followed by a digit', ["01", "00x"], ["0", "x01", "0٣"]),
        ("x ends with 2 capital letters in a row", ["aBC"], ["C", "BC\n", "Bc"]),
        ('x contains "ab" before "b"', ["abb", "ab\nb"], ["ab", "bab"]),
        ('x has only {digits, ".", "]"}', ["", "1.]"], ["1,", "\n"]),
        ("x has characters other than letters", ["é", "a "], ["", "aZ"]),
        ("x contains a surrogate", ["a\ud800", "\udfff"], ["😀", "\ue000"]),
        ('x = ""', [""], [" "]),
        ('count("aa" in x) = 1', ["aa", "aaa"], ["a", "aaaa"]),
        ("count(non-ASCII characters in x) >= 2", ["é😀"], ["😀", "\x7f\x7f"]),
        ('count("(" in x) != count(")" in x)', ["(()"], ["", ")("]),
        ("len(x) > 1", ["ab"], ["😀"]),
        ("largest number in x > 255", ["1.0256", "9" * 400], ["", "255.-255", "0" * 40]),
    ],
)
def test_a_condition_means_what_it_says(words, passing, failing):
    rules = rule(words)
    assert str(rules.rules[0].conditions[0]) == words
    labelled = [(text, text in passing) for text in passing + failing]
    for same in (rules, Certificate.from_json(rules.to_json())):
        assert list(zip(passing + failing, same.predict(passing + failing), strict=True)) == labelled
        assert [(text, same(text)) for text, _ in labelled] == labelled
    assert verify(rules, observe(TEXT, labelled))


@pytest.mark.parametrize("world", TEXT_WORLDS)
def test_every_proposed_condition_is_read_back_and_verified(world):
    domain, draw = TEXT_WORLDS[world], random.Random(0)
    values = domain.sample(80)
    points, parser = encode(domain, values), ConditionParser(domain, DEFAULT_LANGUAGE, "")
    evaluate, cells = Evaluator(points), points.matrix().T.tolist()
    found = [tests for _, tests in conditions_on(domain, values) if tests]
    for tests in draw.sample(found, 200):
        condition = draw.choice(tests)
        [read] = parser.conjunction(condition.text)
        assert read.text == condition.text
        assert read._holds(evaluate).tolist() == [holds(condition, point) for point in cells], condition.text
        if len(tests) == 2:  # a flag has one spelling, and so one price
            assert read.bits == pytest.approx(condition.bits), condition.text


def learnt(domain, function, values, **options):
    return [
        str(c)
        for c in learn(observe(domain, [(v, function(v)) for v in values]), **options).rules[0].conditions
    ]


def test_a_substring_is_found_that_matters_only_beside_another_field():
    draw, domain = random.Random(0), d.Record(note=TEXT, rush=d.of(bool))
    words = ["fragile", "glass", "frame", "agile", "tile", "rag", "box"]
    values = [(" ".join(draw.choices(words, k=3)), draw.random() < 0.5) for _ in range(200)]
    found = learnt(domain, lambda v: v[1] and "glass box" in v[0], values)
    assert found == ['note contains "s b"', "rush"]


def test_the_members_of_a_list_get_conditions_on_text():
    domain = d.ListOf(d.Record(name=d.Text("ab._", max_size=4), hidden=d.of(bool)), max_size=3)
    found = learnt(domain, lambda v: any(n.startswith("._") and not h for n, h in v), domain.sample(600))
    assert found == ['some item has name starts with "._" and not hidden']


def test_bytes_are_spelt_as_in_python():
    draw = random.Random(0)
    values = [bytes(draw.choices(b"\xff\xd8a\0", k=5)) for _ in range(150)]
    assert learnt(d.of(bytes), lambda v: v[:2] == b"\xff\xd8", values) == ['x starts with "\\xff\\xd8"']
    with pytest.raises(InputError, match="SQL cannot say"):
        rule('x contains "a"', d.Bytes()).to_sql()


def test_the_family_can_be_switched_off():
    found = learnt(TEXT, lambda v: "a" in v, ["a", "b", "ab", "bb"], language=Language(without=["text"]))
    assert not any("contains" in words for words in found)


def test_long_texts_are_judged_whole():
    values = [f"{'ab' * 50_000}{'!' * (n % 2)}{'c' * n}" for n in range(30)]
    assert learnt(TEXT, lambda v: "!" in v, values)[0] in ('x contains "!"', "x contains a punctuation mark")


def test_a_finite_domain_lists_its_texts():
    assert list(d.Text("ba", min_size=1, max_size=2)) == ["a", "aa", "ab", "b", "ba", "bb"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: TEXT.validate("a" * 1_000_001), "the limit is 1,000,000"),
        (lambda: TEXT.validate(3), "not a text"),
        (lambda: d.Text("ab").validate("abc"), "made of 'ab'"),
        (lambda: d.Text(max_size=10**9), "the limit is 1,000,000"),
        (lambda: d.Text(min_size=3, max_size=2), "max_size is 2"),
        (lambda: d.Text(["ab"]), "alphabet is"),
        (lambda: d.Text(""), "alphabet is"),
    ],
)
def test_what_is_no_text_is_refused(build, message):
    with pytest.raises(DomainError, match=message):
        build()


@pytest.mark.parametrize("k", ["", 3, {"tuple": ["(a+)+"]}, {"tuple": ["a", "..."]}, "a" * 1_001])
def test_a_saved_pattern_is_never_a_regular_expression(k):
    body = unseal("certificate", rule('x contains "a"').to_json())
    body["expressions"][-1][1] = k
    with pytest.raises(FormatError, match="not a parameter of contains"):
        Certificate.from_json(seal("certificate", body))
