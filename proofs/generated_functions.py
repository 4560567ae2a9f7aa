"""Random functions over small domains, on which a proof is held against enumeration.

python -m benchmarks.generated_proofs 2000    # a longer run than the tests make
"""

import enum
import functools
import itertools
import math
import random

import crosshair.core_and_libs  # noqa: F401 - loaded once, rather than in each copy of the process
import numpy as np
import z3

from aether import Proved, learn, observe
from aether import domains as d
from aether._discovery.oracle import Catching
from aether._discovery.subject import subject_of
from aether._proving.functions import Prover
from aether._proving.targets import Target
from aether._proving.terms import all_of, any_of, number, same


class Colour(enum.Enum):
    RED = 1
    GREEN = 2
    BLUE = 3


DOUBLES = list(itertools.accumulate(range(3), lambda x, _: math.nextafter(x, 1), initial=0.3))
FIELDS = {
    "n": d.Integers(-4, 5),
    "big": d.Integers(2**62 - 2, 2**62 + 1),
    "x": d.Reals(DOUBLES[0], DOUBLES[-1]),
    "flag": d.of(bool),
    "word": d.Nominal(["ab", "Ba", "", "7"]),
    "colour": d.Nominal(Colour),
    "tags": d.SetOf(d.Nominal(["ab", "7", "c"])),
    "xs": d.ListOf(d.Integers(0, 2), 2),
    "maybe": d.Maybe(d.Integers(0, 2)),
}
# Whole numbers made of each field.
NUMBERS = {
    "n": [
        "n", "n // 2", "n % -3", "n * n", "abs(n)", "n >> 1", "(n & 3)", "(n ^ 5)", "[3, 1, 4][n]",
        "6 // n", "len(str(n))", "sum(range(n))", "round(n, -1)", "int(np.abs(n))", "cached(n)",
        "n.bit_length()",
        "len(f'{n:+d}!')", "('<%3s>' % n).count(' ')", "int(f'a{n}' == 'a-1')", "int(repr(n)[-1])",
    ],
    "big": [
        "big - 2**62", "big % 7", "int(np.int64(2) * big > 0)", "int(SCALE * big > 0)", "big // 2**61",
    ],
    "x": [
        "int(x + 0.1 > 0.4)", "int(x * 3 == 0.9)", "int(x - 0.1 > 0.2)", "int(x > 0.3)",
        "int(x + 1 == 1.3)",
    ],
    "flag": [
        "flag + flag", "(2 if flag else -1)", "int(flag is True)", "-flag", "len(str(flag))",
    ],
    "word": [
        "len(word)", "word.count('a')", "int(word.lower() == 'ba')", "int(word)", "int(word in 'abc')",
        "int(word < 'a')", "len(f'{word!r:>3}')", "{'ab': 1}.get(word, 2)", "int(isinstance(word, str))",
        "int(word in ('ab', '7'))", "len('-'.join([word, word]))", "int('abc'.startswith(word))",
        "int(type(word) is str)", "int(word in frozenset(['7']))", "len(word + 'z')", "int(not word)",
    ],
    "colour": [
        "colour.value", "int(colour is Colour.RED)", "int(colour != Colour.BLUE)", "len(colour.name)",
        "{Colour.RED: 4}[colour]", "list(Colour).index(colour)", "len(str(colour))",
    ],
    "tags": [
        "len(tags)", "int('ab' in tags)", "int(tags <= {'c', '7'})", "len(tags & {'c'})", "int(bool(tags))",
        "int({'c'} == tags)", "sum(map(len, tags))", "len({'z'} | tags)", "int(tags.isdisjoint(['7']))",
    ],
    "xs": [
        "sum(xs)", "len(xs)", "max(xs)", "len(set(xs))", "xs.count(1)", "int(list(xs) == sorted(xs))",
        "xs[-1]", "int(2 in xs)", "int(all(xs))",
    ],
    "maybe": [
        "(maybe or 0)", "int(maybe is None)", "maybe + 1", "int(maybe == 1)",
    ],
}  # fmt: skip
STATEMENTS = [
    *["if {test}:\n    return {label}"] * 4,
    "total += {number}",
    "for step in range(min({number}, 3)):\n    total += step",
    "while total < min({number}, 4):\n    total += 2",
    "try:\n    total -= {number}\nexcept (ValueError, IndexError, KeyError):\n    return 'refused'",
    "try:\n    total += {number}\nexcept Exception:\n    total = 1",
    "if {test}:\n    raise ValueError(f'{{total}} is wrong: %d' % total)",
    "match {number}:\n    case 0 | 1:\n        return {label}\n    case int(other):\n        total += other",
]
STATEFUL = [
    "if {test}:\n    SEEN.append(1)\ntotal += len(SEEN) > 3",
    "total += MEMO.setdefault('first', {number})",
    "total, LAST[0] = total + LAST[0], {number}",
]


def generate(seed):
    """The source of a function, the function, its domain, and whether it keeps state."""
    draw = random.Random(seed)
    names = draw.sample(list(FIELDS), 2)

    def whole():
        term = draw.choice(NUMBERS[draw.choice(names)])
        return f"({term}) {draw.choice('+-*')} ({whole()})" if draw.random() < 0.2 else term

    def test():
        comparison = f"{whole()} {draw.choice(['<', '==', '>=', '!='])} {draw.randint(-1, 3)}"
        return (
            f"{comparison} {draw.choice(['and', 'or not'])} {test()}" if draw.random() < 0.3 else comparison
        )

    has_state = draw.random() < 0.08
    templates = [draw.choice(STATEFUL)] * has_state + draw.choices(STATEMENTS, k=draw.randint(1, 3))
    lines = [each.format(test=test(), number=whole(), label=draw.randrange(3)) for each in templates]
    body = "\n".join(["total = 0", *lines, "return total > 1"]).replace("\n", "\n    ")
    source = f"def generated({', '.join(names)}):\n    {body}"
    scope = {"np": np, "Colour": Colour, "SCALE": np.int64(2), "SEEN": [], "MEMO": {}, "LAST": [0]}
    scope["cached"] = functools.cache(lambda n: n % 3)
    exec(source, scope)
    return source, scope["generated"], d.Record({name: FIELDS[name] for name in names}), has_state


def every_value(domain):
    parts = (DOUBLES if isinstance(part, d.Reals) else list(part) for part in domain.parts)
    return list(map(domain.validate, itertools.product(*parts)))


def is_at(unknown, value):
    pairs = zip(unknown.slots, unknown.domain._encode([value]).cells(0), strict=True)
    return all_of(z3.Not(term.present) if cell != cell else same(term, number(cell)) for term, cell in pairs)


def trial(seed, seconds=4):
    """How the attempt ended. It fails if a proof, or the paths behind one, contradict enumeration."""
    source, function, domain, has_state = generate(seed)
    # A twin gives the truth, which leaves the function's own state alone.
    subject, twin = (
        subject_of(each, domain, Catching((Exception,)), None) for each in (function, generate(seed)[1])
    )
    prover = Prover(
        Target(domain, [subject.sides[0].for_proof], subject.judge.label, None, [function]), seconds
    )
    with np.errstate(all="ignore"):
        pairs = [(value, twin(value)) for value in every_value(domain)]
        again = [(value, twin(value)) for value, _ in reversed(pairs)]
    outcome = prover.attempt(learn(observe(domain, pairs), effort=0), methods=[prover.by_paths])
    if isinstance(outcome, list):
        assert has_state, f"true rules were refuted by {outcome[0]}:\n{source}"
        return "refuted, as it keeps state"
    if not isinstance(outcome, Proved):
        return f"unproved: {outcome.reason}"
    assert pairs == again[::-1], f"proved, though its answers change:\n{source}"
    # Whatever the rules, a proof is right if each input takes a path, and only paths with its real answer.
    solver, paths = z3.Solver(), prover._summary.paths
    solver.add(prover._unknown.facts)
    for value, label in pairs:
        right, wrong = (any_of(path for path, said in paths if (said == label) == is_so) for is_so in (1, 0))
        here = is_at(prover._unknown, value)
        assert (solver.check(here, right), solver.check(here, wrong)) == (z3.sat, z3.unsat), (value, source)
    return "proved"
