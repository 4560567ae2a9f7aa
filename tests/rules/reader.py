"""Reads the text of a condition as a person would, knowing nothing of expressions.

Values are first put in plain form by `plain`. None is a missing value, and every test of one is false.
"""

import datetime
import operator
import re
from collections import Counter
from functools import cache
from itertools import count, pairwise

from aether import domains as d

WEEKDAYS = {day: day for day in ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")}


class Place(int):
    """An ordered category: its position, and the domain that lists it."""

    def __new__(cls, domain, value):
        place = super().__new__(cls, domain.values.index(value))
        place.domain = domain
        return place


class Cells(list):
    """A grid's cells, row by row."""


def plain(domain, value):
    if value is None:
        return None
    if isinstance(domain, d.Maybe):
        return plain(domain.inner, value)
    if isinstance(domain, d.Record):
        return dict(zip(domain.names, map(plain, domain.parts, value), strict=True))
    if isinstance(domain, d.Grid):
        cells = Cells(plain(domain.cell, cell) for row in value for cell in row)
        cells.grid = domain
        return cells
    if isinstance(value, tuple | frozenset):
        return [plain(domain.element, member) for member in value]
    if isinstance(domain, d.Ordinal | d.Cyclic):
        return Place(domain, value)
    return value.toordinal() if isinstance(value, datetime.date) else value


def constants_of(domain):
    scalars = [slot.scalar for slot in domain.slots if hasattr(slot.scalar, "values")]
    named = {str(value): plain(scalar, value) for scalar in scalars for value in scalar.values}
    return named | WEEKDAYS | {"True": True, "False": False}


def present(members):
    return [member for member in members if member is not None]


def run_down(top, members):
    """How many consecutive values of `members` end at `top`."""
    domain, have = getattr(top, "domain", None), set(members)
    if isinstance(domain, d.Cyclic):
        return next(n for n in count() if n == domain.count or (top - n) % domain.count not in have)
    if domain is not None and domain.top_also_low and domain.count - 1 in have:
        have.add(-1)
    return next(n for n in count() if n == len(set(members)) or top - n not in have)


def images(region, rows, columns, wrap):
    """The region under every symmetry of the grid."""
    moves = [lambda r, c: (rows - 1 - r, c), lambda r, c: (r, columns - 1 - c)]
    moves += [lambda r, c: (c, r)] * (rows == columns)
    moves += [lambda r, c: ((r + 1) % rows, c), lambda r, c: (r, (c + 1) % columns)] * wrap
    found = {region}
    while new := {frozenset(move(*cell) for cell in each) for each in found for move in moves} - found:
        found |= new
    return found


@cache
def regions(noun, rows, columns, wrap):
    """The cells of every region that the noun names."""
    if noun.startswith("line like "):
        (line,) = regions(noun.removeprefix("line like "), rows, columns, wrap)
        return images(line, rows, columns, wrap)
    every = [(r, c) for r in range(rows) for c in range(columns)]
    ways = {"row": (0, 1), "column": (1, 0), "diagonal": (1, 1), "antidiagonal": (1, -1)}

    def straight(way, length):
        return [(ways[way][0] * step, ways[way][1] * step) for step in range(length)]

    def square(side):
        return [(r, c) for r in range(int(side)) for c in range(int(side))]

    whole = {
        way: straight(way, {"row": columns, "column": rows}.get(way, min(rows, columns))) for way in ways
    }
    at = [(int(r or 0), int(c)) for r, c in re.findall(r"(?:\[(\d+)])?\[(\d+)]", noun)]
    starts, words = at[:1] or every, noun.split()
    if found := re.fullmatch(r"(row|column) (\d+)", noun):
        shapes, starts = [whole[found[1]]], [(int(found[2]), 0) if found[1] == "row" else (0, int(found[2]))]
    elif noun in ("line", "row", "column", "diagonal"):
        shapes = [shape for way, shape in whole.items() if noun == "line" or way.endswith(noun)]
    elif words[1] in ways:
        shapes = [whole[words[1]]]
    elif found := re.search(r"(\d)x\d block", noun):
        shapes = [square(found[1])]
    elif words[0] == "stretch":
        shapes = [straight(way, int(words[2])) for way in ways]
    elif words[1] == "neighbours":
        shapes = [[(r, c) for r in ((-1, 0, 1) if rows > 1 else (0,)) for c in (-1, 0, 1) if r or c]]
    else:
        shapes = [straight(way, int(words[1])) for way in ways if way in words or not set(words) & set(ways)]
    placed = [[(top + r, left + c) for r, c in shape] for shape in shapes for top, left in starts]
    if wrap:
        placed = [[(r % rows, c % columns) for r, c in region] for region in placed]
    placed = {frozenset(region) for region in placed if len(at) < 2 or region[-1] == at[1]}
    return {region for region in placed if region <= set(every)}


class Missing(Exception):
    """A part that the text speaks of is absent."""


def needed(value):
    if value is None:
        raise Missing
    return value


OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else None,
    "mod": operator.mod,
}
LIKE = r"line like \w+ \d|line like the \w+ from \S+"
LINES = rf"({LIKE}|line|row|column|diagonal|stretch of \d|\dx\d block)(?: of (.+?))?"
PLACED = r"the .*? (?:\[\d+])+(?: along its \w+)?"
REGION = rf"(row \d|column \d|the (?:anti)?diagonal|{PLACED})(?: of (.+))?"
CALL = re.compile(r"\|.*\||(count|len|min|max|sum|distinct|weekday)\(.*\)")
MEASURE = re.compile(r"(steps|count of|most|fewest|m.. sum|longest|top of) ")
SEEN = {"once": 1, "twice": 2, "3 times": 3, "4 times": 4}


@cache
def split(text, *separators):
    """The text around the last separator that is outside all brackets."""
    depth = 0
    for at in range(len(text) - 1, -1, -1):
        depth += (text[at] in ")}") - (text[at] in "({")
        for separator in separators if not depth and text[:at].count("|") % 2 == 0 else ():
            if text.startswith(f" {separator} ", at) and not text[:at].endswith((" not", " is", " a")):
                return text[:at], separator, text[at + len(separator) + 2 :]
    return None


class Reader:
    def __init__(self, value, constants):
        self.root, self.constants = value, constants

    def holds(self, text):
        return bool(self.maybe(text))

    def maybe(self, text):
        try:
            return self.read(text)
        except Missing:
            return None

    def path(self, text):
        steps, value = re.findall(r"-?\w+", text), self.root
        if steps[0] == "x":
            steps.pop(0)
        while steps:
            step = steps.pop(0)
            if isinstance(needed(value), Cells):
                value = value[int(step) * value.grid.columns + int(steps.pop(0))]
            elif step == "-1":
                value = value[-1] if value else None
            elif step.isdigit():
                value = value[int(step)] if int(step) < len(value) else None
            else:
                value = value[step] if isinstance(value, dict) else [member[step] for member in value]
        return value

    def members(self, text):
        if text in (None, "", "value"):
            return self.root
        if text.startswith("{"):
            return [self.maybe(part) for part in text[1:-1].split(", ")]
        if found := re.search(r"([\w.]+)\[\*]", text):
            return [self.maybe(text.replace("[*]", f"[{i}]")) for i in range(len(self.members(found[1])))]
        return needed(self.path(text))

    def lines(self, noun, subject):
        cells = self.members(subject)
        grid = getattr(cells, "grid", None)
        shape = (grid.rows, grid.columns, grid.wrap) if grid else (1, len(cells), False)
        return [[cells[r * shape[1] + c] for r, c in region] for region in regions(noun, *shape)]

    def region(self, name, subject):
        found = self.lines(name, subject)
        assert len(found) <= 1, f"{name} could mean {len(found)} regions"
        return needed(found[0] if found else None)

    def value(self, text):
        return needed(self.read(text))

    def read(self, text):
        if text in self.constants:
            return self.constants[text]
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return datetime.date.fromisoformat(text).toordinal()
        if re.fullmatch(r"-?\d[\d.e+-]*", text):
            return float(text)
        if re.fullmatch(r"(?:[\w.\[\]]|(?<=\[)-)+", text):
            return self.path(text)
        if re.fullmatch(r"\((?:[^(),]|\([^()]*\))*\)", text):
            return self.read(text[1:-1])
        if parts := split(text, "=", "!=", "<", "<=", ">", ">=") or split(text, "+", "-"):
            return OPERATORS[parts[1]](self.value(parts[0]), self.value(parts[2]))
        if parts := split(text, "*", "/", "mod"):
            return OPERATORS[parts[1]](self.value(parts[0]), self.value(parts[2]))
        is_call = CALL.fullmatch(text) and not split(text, "not in", "in")
        return self.measure(text) if is_call or MEASURE.match(text) else self.sentence(text)

    def sentence(self, text):
        if found := re.fullmatch(rf"(no|some) {LINES} is all (\S+)", text):
            full = any(set(line) == {self.value(found[4])} for line in self.lines(found[2], found[3]))
            return full == (found[1] == "some")
        if found := re.fullmatch(r"(not )?all of (.+) is in (.+)", text):
            return (set(present(self.members(found[2]))) <= set(self.members(found[3]))) != bool(found[1])
        if found := re.fullmatch(r"(.+) and (.+) (are disjoint|overlap)", text):
            apart = set(present(self.members(found[1]))).isdisjoint(self.members(found[2]))
            return apart != (found[3] == "overlap")
        if found := re.fullmatch(r"(.+) is (not )?missing", text):
            return (self.maybe(found[1]) is None) != bool(found[2])
        if found := re.fullmatch(r"(.+) is (not )?(-?inf)", text):
            return (self.read(found[1]) == float(found[3])) != bool(found[2])
        if found := re.fullmatch(r"(.+) is (not )?sorted( downwards)?", text):
            members = present(self.members(found[1]))
            return (members == sorted(members, reverse=bool(found[3]))) != bool(found[2])
        if found := re.fullmatch(r"\((.+)\) (not )?in (.+)", text):
            wanted = [None if part == "None" else self.value(part) for part in found[1].split(", ")]
            return any(list(member.values()) == wanted for member in self.members(found[3])) != bool(found[2])
        if parts := split(text, "not in", "in"):
            return (self.value(parts[0]) in self.members(parts[2])) == (parts[1] == "in")
        assert text.startswith("not "), f"cannot read {text!r}"
        return not self.value(text[4:])

    def measure(self, text):
        if found := re.fullmatch(r"\|(.+)\|", text):
            return abs(self.value(found[1]))
        if found := re.fullmatch(r"weekday\((.+)\)", text):
            return WEEKDAYS[f"{datetime.date.fromordinal(self.value(found[1])):%a}"]
        if found := re.fullmatch(r"count of equal neighbours in (.+)", text):
            return sum(a is not None and a == b for a, b in pairwise(self.members(found[1])))
        if found := re.fullmatch(r"steps (from|between) (.+) (?:to|and) (.+)", text):
            a, b = self.value(found[2]), self.value(found[3])
            forward, back = (b - a) % a.domain.count, (a - b) % a.domain.count
            return forward if found[1] == "from" else min(forward, back)
        if found := re.fullmatch(r"count\((.+)\)", text):
            return self.count(found[1])
        if found := re.fullmatch(rf"sum\({REGION}\)", text):
            return sum(present(self.region(found[1], found[2])))
        if found := re.fullmatch(r"(len|min|max|sum|distinct)\((.+)\)", text):
            members = self.members(found[2])
            if found[1] in ("min", "max"):
                return {"min": min, "max": max}[found[1]](present(members), default=None)
            sizes = {"len": len(members), "distinct": len(set(map(repr, present(members))))}
            return sum(present(members)) if found[1] == "sum" else sizes[found[1]]
        if found := re.fullmatch(rf"(most|fewest) (\S+) in a {LINES}", text):
            counts = [line.count(self.value(found[2])) for line in self.lines(found[3], found[4])]
            return (max if found[1] == "most" else min)(counts, default=None)
        if found := re.fullmatch(rf"(max|min) sum of a {LINES}", text):
            sums = [sum(present(line)) for line in self.lines(found[2], found[3])]
            return (max if found[1] == "max" else min)(sums, default=None)
        if found := re.fullmatch(r"count of the commonest (.+)", text):
            return max(Counter(present(self.members(found[1]))).values(), default=0)
        if found := re.fullmatch(r"count of (?:(.+) )?values seen (.+)", text):
            return list(Counter(present(self.members(found[1]))).values()).count(SEEN[found[2]])
        found = re.fullmatch(r"(longest|top of the full) run of (.+)", text)
        members = self.members(found[2])
        runs = {top: run_down(top, present(members)) for top in present(members)}
        if found[1] == "longest":
            return max(runs.values(), default=0)
        return max((top for top, length in runs.items() if length == len(members)), default=None)

    def count(self, text):
        if parts := split(text, "="):
            return self.members(parts[0]).count(self.value(parts[2]))
        if found := re.fullmatch(rf"{LINES} all (\S+)", text):
            return sum(set(line) == {self.value(found[3])} for line in self.lines(found[1], found[2]))
        if found := re.fullmatch(rf"(\S+) in {REGION}", text):
            return self.region(found[2], found[3]).count(self.value(found[1]))
        if parts := split(text, "in"):
            return sum(member in self.members(parts[2]) for member in present(self.members(parts[0])))
        return self.root.count(self.value(text))
