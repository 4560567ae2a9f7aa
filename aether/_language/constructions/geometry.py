"""Constructions on cells in rows and columns. A vector is a grid of one row.

Regions that a symmetry of the grid maps onto each other form an orbit, and orbits are priced alike.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import attrs

from aether._language.constructions.aggregates import Members
from aether._language.expressions import Expression, node
from aether._language.features import (
    Family,
    Feature,
    Flag,
    Priced,
    is_numeric,
    is_whole,
    numbers,
    span_of,
    spell_code,
)

Position = tuple[int, int]

_WINDOW_LENGTHS = (2, 3, 4, 5)
_BLOCK_SIDES = (2, 3)
_MOST_COUNTED_LEVELS = 6
_MOST_CELLS = 1024
_DIRECTIONS = {"row": (0, 1), "column": (1, 0), "diagonal": (1, 1), "antidiagonal": (1, -1)}


@attrs.frozen
class Region:
    name: str
    cells: tuple[Position, ...]


@attrs.frozen
class Shape:
    """The extent of a grid."""

    rows: int
    columns: int
    wrap: bool = False
    names: tuple[str, ...] = ()  # of the cells, where they are columns of a table

    def orbit_of(self, cells: Sequence[Position]) -> object:
        """A key that exactly the symmetric images of a region share."""
        images = [
            [(self.rows - 1 - r if flip else r, self.columns - 1 - c if mirror else c) for r, c in cells]
            for flip in (False, True)
            for mirror in (False, True)
        ]
        if self.rows == self.columns:
            images += [[(c, r) for r, c in image] for image in images]
        if self.wrap:  # every shift is a symmetry too; a straight region looks the same from either end
            images = [
                [((r - top) % self.rows, (c - left) % self.columns) for r, c in image]
                for image in images
                for top, left in (image[0], image[-1])
            ]
        return min(tuple(sorted(image)) for image in images)

    def orbits(self, regions: Sequence[Region]) -> list[list[Region]]:
        by_key: dict[object, list[Region]] = defaultdict(list)
        for region in regions:
            by_key[self.orbit_of(region.cells)].append(region)
        return list(by_key.values())

    @cached_property
    def cells(self) -> list[Position]:
        return [(r, c) for r in range(self.rows) for c in range(self.columns)]

    def cell_prices(self) -> list[float]:
        """The bits that name each cell: its orbit, then its place in the orbit."""
        orbits = self.orbits([Region("", (cell,)) for cell in self.cells])
        prices = {
            region.cells[0]: math.log2(len(orbits) * len(orbit)) for orbit in orbits for region in orbit
        }
        return [prices[cell] for cell in self.cells]

    def _placements(self, offsets: Sequence[Position]) -> list[Region]:
        """Each is named after the cell from which the offsets count."""
        found: dict[frozenset[Position], Region] = {}
        for top, left in self.cells:
            cells = [(top + r, left + c) for r, c in offsets]
            if self.wrap:
                cells = [(r % self.rows, c % self.columns) for r, c in cells]
            inside = all(0 <= r < self.rows and 0 <= c < self.columns for r, c in cells)
            if inside and len(set(cells)) == len(cells) > 1 and len(cells) < len(self.cells):
                found.setdefault(frozenset(cells), Region(self._at((top, left)), tuple(cells)))
        return list(found.values())

    def _straight(self, direction: str, length: int) -> list[Region]:
        down, across = _DIRECTIONS[direction]
        if self.rows == 1 and down:
            return []
        return self._placements([(step * down, step * across) for step in range(length)])

    def _at(self, cell: Position) -> str:
        if self.names:
            return self.names[cell[0] * self.columns + cell[1]]
        return f"[{cell[1]}]" if self.rows == 1 else f"[{cell[0]}][{cell[1]}]"

    def lines(self) -> dict[str, list[Region]]:
        """Whole rows, columns and diagonals: all of them, by direction, and by orbit."""
        side, single = min(self.rows, self.columns), self.rows == self.columns and not self.wrap
        rows = [Region(f"row {r.cells[0][0]}", r.cells) for r in self._straight("row", self.columns)]
        columns = [Region(f"column {c.cells[0][1]}", c.cells) for c in self._straight("column", self.rows)]
        diagonals = [
            Region(f"the {way}" if single else f"the {way} from {region.name}", region.cells)
            for way in ("diagonal", "antidiagonal")
            for region in self._straight(way, side)
        ]
        named = {"line": rows + columns + diagonals, "row": rows, "column": columns, "diagonal": diagonals}
        if self.names:  # beside a table's own rows and columns, those words would mislead
            ends = [(self._at(line.cells[0]), self._at(line.cells[-1]), line.cells) for line in named["line"]]
            named = {"line": [Region(f"the line from {a} to {b}", cells) for a, b, cells in ends]}
        for orbit in self.orbits(named["line"]):
            if len(orbit) > 1 and orbit not in named.values():
                named[f"line like {orbit[0].name}"] = orbit
        return {noun: regions for noun, regions in named.items() if regions}

    def _stretch_name(self, cells: Sequence[Position], direction: str) -> str:
        name = f"the {len(cells)} from {self._at(cells[0])} to {self._at(cells[-1])}"
        # Where edges meet, both diagonals from a cell can reach the same end.
        return f"{name} along its {direction}" if self.wrap and direction.endswith("diagonal") else name

    def windows(self) -> dict[str, list[Region]]:
        """Straight stretches shorter than the grid, and square blocks."""
        named: dict[str, list[Region]] = {}
        for length in (length for length in _WINDOW_LENGTHS if length < max(self.rows, self.columns)):
            named[f"stretch of {length}"] = [
                Region(self._stretch_name(region.cells, direction), region.cells)
                for direction in _DIRECTIONS
                for region in self._straight(direction, length)
            ]
        for side in _BLOCK_SIDES:
            square = [(r, c) for r in range(side) for c in range(side)]
            noun = f"{side}x{side} block"
            named[noun] = [Region(f"the {noun} at {at.name}", at.cells) for at in self._placements(square)]
        return {noun: regions for noun, regions in named.items() if regions}

    def rings(self) -> list[Region]:
        """The neighbours of each cell that has them all."""
        reach = (-1, 0, 1)
        around = [(r, c) for r in (reach if self.rows > 1 else (0,)) for c in reach if r or c]
        return [Region(f"the neighbours of {at.name}", at.cells) for at in self._placements(around)]


@attrs.frozen
class _Board:
    """One scalar of every cell, measured on regions: by counting a value, or (code None) by adding up."""

    shape: Shape
    members: Members
    there: Sequence[Expression]  # in a list, whether it reaches each place

    @property
    def codes(self) -> Sequence[int | None]:
        codes = self.members.codes
        if is_numeric(self.members.scale) and not 0 < len(codes) <= _MOST_COUNTED_LEVELS:
            return [None]
        return codes

    @property
    def _of(self) -> str:
        return f" of {self.members.subject}" if self.members.subject else ""

    def measure(self, region: Region, code: int | None) -> Feature:
        n, scale = len(region.cells), self.members.scale
        cells = [self.members.expressions[r * self.shape.columns + c] for r, c in region.cells]
        if code is None:
            name, expression = f"sum({region.name}{self._of})", node("total", *cells)
        else:
            name = f"count({spell_code(scale, code)} in {region.name}{self._of})"
            expression = node("count", *(cell.identity for cell in cells), k=code)
        if self.there:  # a list that is too short does not have this region
            expression = node("given", self.there[max(region.cells)[1]], expression)
        return Feature(name, expression, self.members.sums(n) if code is None else numbers(0, n))

    def summaries(self, noun: str, regions: Sequence[Region], code: int | None) -> list[Feature]:
        measures = [self.measure(region, code) for region in regions]
        values, noun = tuple(measure.expression for measure in measures), noun + self._of
        ends = [end for measure in measures for end in span_of(measure.scale)]
        widest = numbers(min(ends), max(ends), is_whole(measures[0].scale))
        if code is None:
            return [Feature(f"{op} sum of a {noun}", Expression(op, values), widest) for op in ("max", "min")]
        value, lengths = spell_code(self.members.scale, code), [len(region.cells) for region in regions]
        if len(set(lengths)) == 1:
            full = Expression("count", values, lengths[0])
        else:
            full = node("count", *(node("count", v, k=n) for v, n in zip(values, lengths, strict=True)), k=1)
        words = Flag(f"no {noun} is all {value}", f"some {noun} is all {value}")
        return [
            Feature(words.more, full, words),
            Feature(f"count({noun} all {value})", full, numbers(0, len(regions))),
            Feature(f"most {value} in a {noun}", Expression("max", values), widest),
            Feature(f"fewest {value} in a {noun}", Expression("min", values), widest),
        ]

    def summarised(self, named: dict[str, list[Region]], first_share: float) -> Iterator[Priced]:
        for place, (noun, regions) in enumerate(named.items()):
            share = (1 - first_share) / len(named) + first_share * (place == 0)
            for code in self.codes:
                features = self.summaries(noun, regions, code)
                for rank, feature in enumerate(features):
                    yield min(rank + 1, len(features) - 1) + math.log2(len(self.codes) / share), feature

    def one_by_one(self, regions: Sequence[Region]) -> Iterator[Priced]:
        orbits = self.shape.orbits(regions)
        for orbit in orbits:
            price = math.log2(len(orbits) * len(orbit) * len(self.codes))
            yield from ((price, self.measure(region, code)) for region in orbit for code in self.codes)


def geometry(shape: Shape, members: Members, there: Sequence[Expression] = ()) -> list[Family]:
    """Every family over the lines and windows of a grid."""
    board = _Board(shape, members, there)
    if not board.codes or len(shape.cells) > _MOST_CELLS:
        return []
    lines, windows = shape.lines(), shape.windows()
    large = [*lines.get("line", ()), *shape.rings()]
    small = [region for regions in reversed(windows.values()) for region in regions]
    families = [
        (lines, Family("lines", lambda: board.summarised(lines, 0.5))),
        (windows, Family("lines" if not lines else "regions", lambda: board.summarised(windows, 0))),
        (large, Family("regions", lambda: board.one_by_one(large))),
        (small, Family("regions", lambda: board.one_by_one(small))),
    ]
    return [family for regions, family in families if regions]
