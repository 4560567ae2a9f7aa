"""Every export searches text as `predict` does, whatever the characters mean to its own language."""

import string

import pytest

from aether import Certificate, Condition, InputError, Rule
from aether import domains as d
from aether._language.describing import applied
from aether._language.expressions import node
from aether._language.features import Feature
from aether._language.patterns import CLASSES, GAP, KINDS

DOMAIN = d.Record(x=d.Maybe(d.Text()))
SIGNS = [*string.punctuation, " ", "\n", "\x01", "é", "😀"]
WORDS = ["'); DROP TABLE t; --", "${x}", "\\E", "%_", "aa", "{0}"]
TEXTS = [None, "", "a", "A", "aaa", "1\n", "Z9", "007", "256.3e9", "-12", "9" * 400, "0" * 30 + "7", *WORDS]
TEXTS += [text for sign in SIGNS for text in (sign, f"{sign}1", f"1\n{sign}{sign}")]
SOUGHT = [*SIGNS, *WORDS, *((name,) for name in CLASSES if name != "surrogate")]
PARAMETERS = {
    "contains": [*SOUGHT, *((sign, "digit") for sign in SIGNS), *(("1", GAP, sign) for sign in SIGNS)],
    "starts_with": [*SOUGHT, ("digit", "digit")],
    "ends_with": [*SOUGHT, ("capital", "digit")],
    "is_text": ["", "a", *WORDS],
    "has_only": [*SIGNS, "^-", "]^", "-]a", *((kind, "]") for kind in KINDS), KINDS, KINDS[1:]],
    "times_in": SOUGHT,
    "text_length": [0],
    "largest_number": [0],
}


def rules(op, k, *cuts):
    feature = applied(op, Feature("x", node("slot"), d.Text()), k=k)
    lines = [Rule((Condition(feature, operator, (cut,), 1),), n) for n, (operator, cut) in enumerate(cuts, 1)]
    return Certificate(DOMAIN, tuple(range(len(cuts) + 1)), 0, tuple(lines))


@pytest.mark.parametrize("op", PARAMETERS)
def test_an_operation_on_text(agrees, op):
    cuts = [("<=", 0), (">", 0), (">", 1), ("=", 7), (">", 255), (">=", 10**15)]
    agrees([rules(op, k, *cuts) for k in PARAMETERS[op]], [(text,) for text in TEXTS])


@pytest.mark.parametrize(
    ("k", "dialect"), [("\0", "sqlite"), ("\0", "postgres"), ("\ud800", "duckdb"), (("surrogate",), "spark")]
)
def test_what_an_engine_cannot_hold_is_refused(k, dialect):
    with pytest.raises(InputError, match="cannot"):
        rules("contains", k, (">", 0)).to_sql(dialect)
