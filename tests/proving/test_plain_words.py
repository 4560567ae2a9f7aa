"""Restated rules use the conditions that a person would, in the order that a person would."""

from aether import Certificate, Language, learn, observe
from aether import domains as d

Clock = d.Record(hour=d.Integers(-2, 70), minute=d.Integers(-2, 70), second=d.Integers(-2, 70))


def lines(rules):
    return [str(rule) for rule in reversed(rules.rules)]


def test_a_test_of_a_few_alike_fields_is_spelt_out_field_by_field():
    text = "if not every one of {hour, minute, second} has value >= 0 and value < 60 then bad\notherwise good"
    restated = Certificate.from_text(text, Clock).restated(default="good")
    assert lines(restated) == [
        f"bad if {field} {test}" for field in ("hour", "minute", "second") for test in ("< 0", ">= 60")
    ]


def test_a_plain_language_does_not_quantify_over_separate_fields():
    seen = observe(Clock, [(x, all(0 <= part < 60 for part in x)) for x in Clock.sample(400)])
    assert "one of" in str(learn(seen).rules)
    assert "one of" not in str(learn(seen, language=Language(plain=True)).rules)


def test_repeats_are_told_by_exact_counts_of_what_repeats_and_wide_labels_come_first():
    hands = d.SetOf(d.Record(rank=d.Nominal("abcde"), suit=d.Nominal("wxyz")), size=5)
    text = """if count of rank values seen once = 0 then house
        else if count of rank values seen once = 2 then triple
        otherwise other"""
    triple, house = lines(Certificate.from_text(text, hands).restated())
    assert triple.startswith("triple if ") and house.startswith("house if ")
    assert not any(words in triple + house for words in ("once", "<", ">"))


def test_rules_that_stand_alone_are_printed_without_numbers_and_read_back():
    for domain in (d.Integers(0, 99), d.Integers(0, None)):
        rules = learn(observe(domain, [(n, n // 40) for n in range(100)]))
        restated = rules.restated()
        assert str(rules).splitlines()[1].startswith("rule ")
        assert "rule" not in str(restated).partition("\n")[2]
        assert restated.edited(str(restated)) is restated


def test_a_cut_inside_an_overlap_is_one_of_the_given_cuts():
    Parcel = d.Record(grams=d.Integers(), express=d.of(bool), member=d.of(bool))
    text = """if grams <= 2000 and not express and member then free
        else if grams > 30000 then freight
        else if not express then post
        otherwise courier"""
    rules = Certificate.from_text(text, Parcel).restated(default="courier").rules
    cuts = {c.constants[0] for rule in rules for c in rule.conditions if "grams" in str(c)}
    assert cuts == {2000, 30000}


def test_two_flags_cost_more_to_compare_than_to_test():
    Wide = d.Record({f"n{at}": d.Integers(0, 9) for at in range(12)} | {"a": d.of(bool), "b": d.of(bool)})
    compared, tested = (
        Certificate.from_text(f"if {test} and b then yes\notherwise no", Wide) for test in ("a != b", "not a")
    )
    assert compared.bits > tested.bits
