"""Domains that tests and proofs share, and every condition that the learner would weigh on one."""

import datetime

import numpy as np

from aether import Condition, Language
from aether import domains as d
from aether._language.features import Feature
from aether._search.atoms import choose_atoms, choose_features, condition_of
from aether._search.rows import Rows
from aether._search.tuning import Breadth
from aether.domains._base import encode

BIT = d.of(bool)
DIE = d.Integers(1, 6)
ROLE = d.Nominal(["admin", "editor", "viewer", "guest"])
LEVEL = d.Ordinal(["low", "fair", "good", "high", "top"], top_also_low=True)
DAY = d.Cyclic(["mon", "tue", "wed", "thu", "fri", "sat", "sun"])
CELL = d.Nominal(["live", "dead"])
DATE = d.Dates(datetime.date(2024, 1, 1), datetime.date(2024, 3, 1))

WORLDS = {
    "number": d.Integers(-50, 1000),
    "dice": d.BagOf(DIE, size=5),
    "some dice": d.BagOf(DIE, max_size=3),
    "throws": d.ListOf(DIE, max_size=4),
    "readings": d.ListOf(d.Integers(5, 14), max_size=4),
    "lost dice": d.Vector(d.Maybe(DIE), 3),
    "automaton": d.Vector(CELL, 6),
    "life": d.Grid(CELL, 4, 4, wrap=True),
    "field": d.Grid(d.Nominal(["corn", "rye", "oats"]), 3, 4),
    "heights": d.Grid(d.Integers(1, 7), 2, 3),
    "lost heights": d.Grid(d.Maybe(d.Integers(1, 7)), 2, 2),
    "grades": d.Vector(LEVEL, 3),
    "full marks": d.SetOf(LEVEL, size=4),
    "shifts": d.SetOf(DAY),
    "trip": d.Record(leave=DAY, back=DAY, booked=DATE, paid=d.Maybe(DATE), stops=d.Maybe(d.Integers(0, 3))),
    "permission": d.Record(
        role=ROLE,
        held=d.SetOf(ROLE),
        needed=d.SetOf(ROLE, max_size=2),
        clearance=LEVEL,
        secrecy=d.Maybe(LEVEL),
        owner=BIT,
        locked=d.Maybe(BIT),
    ),
    "scales": d.Record(a=d.Integers(1, 5), b=d.Integers(1, 5), c=d.Integers(1, 5), e=d.Integers(1, 5)),
    "measures": d.Record(mass=d.Reals(0, 10), size=d.Maybe(d.Reals()), n=d.Integers(-3, 60)),
    "parcel": d.Record(box=d.Maybe(d.Record(h=DIE, w=DIE, z=DIE, marks=d.ListOf(CELL, max_size=2))), n=DIE),
    "staff": d.Record(team=d.ListOf(d.Record(role=d.Maybe(ROLE), on=d.Maybe(BIT)), max_size=3), lead=ROLE),
    "tiles": d.SetOf(d.Record(role=ROLE, level=LEVEL), size=3),
    "matrix": d.Vector(d.Vector(d.Integers(0, 2), 2), 3),
    "rota": d.ListOf(d.SetOf(ROLE, max_size=2), max_size=3),
    "boards": d.Vector(d.Grid(CELL, 2, 2), 2),
    "gaps": d.Vector(d.Maybe(d.Record(n=DIE)), 3),
    "many kinds": d.Record(
        kind=d.Nominal(f"k{i}" for i in range(30)), step=d.Ordinal(f"s{i}" for i in range(30))
    ),
}
TEXT_WORLDS = {
    "note": d.Text(),
    "letter": d.Record(code=d.Text("a0'.", max_size=6), title=d.Maybe(d.Text()), seal=d.Bytes(), n=DIE),
}
WIDE = Breadth(features=10**6, cuts=8, derived_cuts=4)


def condition(expression, operator, *constants, name="it"):
    """A condition on any expression, for tests that do not read its words."""
    return Condition(Feature(name, expression, d.Reals()), operator, constants, 1.0)


def conditions_on(domain, values, language=Language()):  # noqa: B008
    """Each feature of the domain, with its atoms and their negations."""
    codes = encode(domain, values)
    rows = Rows(codes, np.arange(len(values)) % 2, np.ones(len(values)))
    features = choose_features(domain, language, WIDE, rows)
    atoms, _ = choose_atoms(features, features.values(rows.points), rows, WIDE)
    found = [(feature, []) for feature in features.members]
    for atom in atoms:
        found[atom["feature"]][1].extend(condition_of(features, atom, negated) for negated in (False, True))
    return found
