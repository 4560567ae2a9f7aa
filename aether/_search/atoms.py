"""The atoms worth trying on some rows: which features, and which constants for each.

The data chooses candidates; it never sets a price.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice

import attrs
import numpy as np
from numpy.typing import NDArray

from aether._arrays import Doubles, Indices
from aether._language import prices
from aether._language.conditions import NEGATION, Condition, Operator, condition
from aether._language.constructions.quantifiers import Quantified
from aether._language.evaluator import Evaluator
from aether._language.expressions import Expression
from aether._language.features import Comparison, Family, Feature, Flag, Scale, is_whole, numbers, span_of
from aether._language.forbidden import NOTHING, Forbidden
from aether._language.language import Language, families
from aether._language.prices import Entry
from aether._limits import MAX_ATOMS
from aether._search.layout import AT_MOST, BELOW, EQUAL
from aether._search.rows import Rows
from aether._search.rulers import EDGE, Ruler, measured, unruled
from aether._search.tuning import TUNING, Breadth
from aether.domains._base import Domain
from aether.domains._batch import Batch

OPERATORS: tuple[Operator, ...] = ("=", "<=", "<", "in")  # of the tests from EQUAL to AMONG
ATOM = np.dtype(
    [
        ("feature", "i8"),
        ("test", "i8"),
        ("constant", "f8"),
        ("members", "i8"),
        ("price", "f8"),
        ("negated", "f8"),
    ]
)
Atoms = NDArray[np.void]

LARGEST_SET_SCALE = 62
_SELDOM_SHARED = ("add", "multiply", "divide", "abs", "compare", "equal")  # as part of a later feature


@attrs.frozen(eq=False)
class Features:
    """Priced features. `whole` says that the budget left none out."""

    members: list[Feature]
    prices: Doubles
    plain: NDArray[np.bool_]
    whole: bool
    closed: bool
    quantified: tuple[tuple[float, Quantified], ...] = ()  # whose members `_search/members.py` proposes
    forbidden: Forbidden = NOTHING

    def without(self, forbidden: Forbidden) -> Features:
        if forbidden == NOTHING:
            return self
        kept = np.flatnonzero(list(map(forbidden.allows_feature, self.members)))
        return attrs.evolve(self.take(kept), forbidden=forbidden)

    def take(self, kept: Indices) -> Features:
        members = [self.members[at] for at in kept.tolist()]
        return attrs.evolve(self, members=members, prices=self.prices[kept], plain=self.plain[kept])

    def blocks(self, points: Batch, size: int) -> Iterator[tuple[int, Doubles]]:
        """The values of `size` features at a time, each block with the number of its first."""
        evaluate = Evaluator(points)
        for first in range(0, len(self.members), size):
            members = self.members[first : first + size]
            values = np.empty((len(members), points.size))
            for row, feature in zip(values, members, strict=True):
                row[:] = measured(feature, evaluate)
                if feature.expression.op in _SELDOM_SHARED:
                    evaluate.forget(feature.expression)
            yield first, values

    def values(self, points: Batch) -> Doubles:
        return next(self.blocks(points, len(self.members)))[1] if self.members else np.empty((0, points.size))


def _promise(rows: Rows) -> Doubles:
    """For each slot, the share of its variance that lies between labels."""
    codes = np.nan_to_num(rows.codes, nan=0.0, posinf=0.0, neginf=0.0).clip(-1e100, 1e100)
    codes = codes - codes.mean(axis=1, keepdims=True)
    order, sizes = rows.labels.argsort(kind="stable"), np.bincount(rows.labels)
    sizes = sizes[sizes > 0]
    between = (np.add.reduceat(codes[:, order], sizes.cumsum() - sizes, axis=1) ** 2 / sizes).sum(axis=1)
    return np.asarray(np.round(between / ((codes**2).sum(axis=1) + 1e-300), 9))


def choose_features(
    domain: Domain[object], language: Language, breadth: Breadth, rows: Rows | None = None
) -> Features:
    rows = None if rows is None else rows.take(slice(TUNING.rows_for_constants))
    promise = _promise(rows).tolist() if rows is not None and len(rows.codes) > TUNING.few_slots else ()
    return features_of(families(domain, language, promise, rows), breadth, TUNING.style(domain).closed)


def features_of(every: Sequence[tuple[float, Family]], breadth: Breadth, closed: bool) -> Features:
    budget = min(breadth.features, max(1, MAX_ATOMS // 8 // max(len(every), 1)))
    chosen: list[tuple[float, Feature, bool]] = []
    whole = True
    for family_price, family in every:
        plain = family.kind in ("values", "named")
        is_wide = family.kind in ("counts", "lines", "sets") or family.proposed
        limit = MAX_ATOMS if plain else 4 * budget if is_wide else budget
        members = iter(family.members())
        for price, feature in islice(members, limit):
            if plain:
                chosen += [(*each, True) for each in prices.with_missing_flag(family_price, price, feature)]
            else:
                chosen.append((family_price + price, feature, False))
        whole &= not family.proposed and next(members, None) is None
    bits, plains = np.array([item[0] for item in chosen]), np.array([item[2] for item in chosen], bool)
    quantified = tuple((price, family) for price, family in every if isinstance(family, Quantified))
    return Features([item[1] for item in chosen], bits, plains, whole, closed, quantified)


def _as_atoms(entries: Sequence[Entry]) -> Atoms:
    def members(entry: Entry) -> int:
        return sum(1 << int(code) for code in entry.constants) if entry.operator == "in" else 0

    fields = [
        (0, OPERATORS.index(e.operator), e.constants[0], members(e), e.price, e.negated_price)
        for e in entries
    ]
    return np.array(fields, ATOM)


@lru_cache(maxsize=1024)
def _listed(scale: Scale) -> bytes | None:
    """Every atom of a scale that is short enough to list."""
    return _as_atoms(prices.menu(scale)).tobytes() if prices.is_short(scale) else None


def _listed_atoms(scale: Scale) -> bytes | None:
    return _listed(numbers(*span_of(scale)) if isinstance(scale, Flag | Comparison) else scale)


def _chosen_categories(scale: Scale, values: Doubles, rows: Rows, listed: bool) -> list[Entry]:
    """The commonest values, and for each large label the sets of values that most often have it."""
    count, known = int(span_of(scale)[1]) + 1, values >= 0
    codes, labels, weights = values[known].astype(np.int64), rows.labels[known], rows.weights[known]
    seen = np.bincount(codes, weights, count)
    common = [] if listed else np.argsort(-seen, kind="stable")[: TUNING.categories].tolist()
    entries = [prices.entry_of(scale, (code,)) for code in common if seen[code]]
    if count > LARGEST_SET_SCALE:
        return entries
    sizes, present = np.bincount(labels, weights), np.flatnonzero(seen)
    sets: set[tuple[float, ...]] = set()
    for label in np.argsort(-sizes, kind="stable")[: 1 if len(sizes) == 2 else TUNING.set_labels]:
        rates = np.bincount(codes, weights * (labels == label), count)[present] / seen[present]
        ranked = present[np.argsort(rates, kind="stable")].tolist()
        for size in range(2, min(count // 2, len(ranked) - 1) + 1):
            sets |= {tuple(sorted(ranked[:size])), tuple(sorted(ranked[-size:]))}
    return entries + [prices.entry_of(scale, members) for members in sorted(sets)]


def number_atoms(scales: Sequence[Scale], owners: Indices, lo: Doubles, hi: Doubles) -> Atoms:
    """For each interval, a cut at its roundest number; a test for equality if it is one point."""
    ends = np.array([(*span_of(scale), is_whole(scale)) for scale in scales], float).reshape(-1, 3)[owners].T
    constants, levels = prices.roundest(lo, hi)
    meant, bits = constants.copy(), np.zeros(len(lo))
    for at in np.flatnonzero(np.maximum(-lo, hi) > EDGE).tolist():
        if isinstance(ruler := scales[owners[at]], Ruler):
            constants[at], meant[at], levels[at], bits[at] = ruler.constant(float(lo[at]), float(hi[at]))
    bits += prices.number_prices(meant, levels, ends[0], ends[1], ends[2] > 0)
    atoms = np.zeros(len(lo), ATOM)
    atoms["feature"], atoms["constant"] = owners, constants
    atoms["test"] = np.where(lo == hi, EQUAL, np.where(constants == hi, BELOW, AT_MOST))
    # A cut also says on which side its number falls.
    bits += np.where(lo == hi, -math.log2(1 - prices.CUT_SHARE), 1 - math.log2(prices.CUT_SHARE))
    atoms["price"] = atoms["negated"] = bits + 1
    return atoms


def _chosen_numbers(scales: Sequence[Scale], values: Doubles, cuts: int) -> Atoms:
    """Cuts spread over each feature's distinct values, and tests for its commonest whole numbers."""
    ranked = np.sort(values, axis=1)
    is_new = ranked == ranked
    present = is_new.sum(axis=1)
    is_new[:, 1:] &= ranked[:, 1:] != ranked[:, :-1]
    owner, column = np.nonzero(is_new)
    distinct, sizes = ranked[owner, column], np.bincount(owner, minlength=len(values))
    gaps, first = np.maximum(sizes - 1, 0), sizes.cumsum() - sizes
    cells = np.minimum(cuts, gaps)
    owners = np.repeat(np.arange(len(values)), cells)
    cell = np.arange(len(owners)) - (cells.cumsum() - cells)[owners]
    # Cells narrow towards both ends, where a rare rule would have its threshold.
    spread = (((1 - np.cos(np.pi * (cell + end) / cells[owners])) / 2).round(9) for end in (0, 1))
    spare = [np.floor(share * (gaps - cells)[owners] + 0.25).astype(np.int64) for share in spread]
    lo, hi = (distinct[first[owners] + cell + end + spare[end]] for end in (0, 1))
    times = np.diff(column, append=0)
    times = np.where(times > 0, times, present[owner] - column)
    wanted = np.array([is_whole(scale) for scale in scales])
    is_spike = (times * sizes[owner] > 4 * present[owner]) | (sizes <= cuts)[owner]
    is_common = (sizes <= TUNING.listed_numbers)[owner] & (times >= TUNING.common_number)
    spikes = np.flatnonzero(wanted[owner] & (is_spike | is_common))
    spikes = spikes[np.lexsort((-times[spikes], owner[spikes]))]
    rank = np.arange(len(spikes)) - owner[spikes].searchsorted(owner[spikes])
    spikes = spikes[(rank < max(cuts // 4, TUNING.repeated_numbers)) | is_common[spikes]]
    lo, hi = np.append(lo, distinct[spikes]), np.append(hi, distinct[spikes])
    return number_atoms(scales, np.append(owners, owner[spikes]), lo, hi)


def _sharpest_cuts(scales: Sequence[Scale], values: Doubles, labels: Indices) -> Atoms:
    """For each feature, the cut that best parts the commonest label from the others."""
    order = values.argsort(axis=1)
    ranked = np.take_along_axis(values, order, axis=1)
    known = ranked == ranked
    hits = ((labels == np.bincount(labels).argmax())[order] & known).cumsum(axis=1)
    below, present = np.arange(1, values.shape[1]), np.maximum(known.sum(axis=1, keepdims=True), 1)
    excess = hits[:, :-1] * present - hits[:, -1:] * below
    scores = (ranked[:, 1:] > ranked[:, :-1]) * excess**2 / np.maximum(below * (present - below), 1)
    owners = np.flatnonzero(scores.any(axis=1))
    gaps = scores[owners].argmax(axis=1) if len(owners) else owners
    return number_atoms(scales, owners, ranked[owners, gaps], ranked[owners, gaps + 1])


def _typical_values(scales: Sequence[Scale], values: Doubles, labels: Indices) -> Atoms:
    """Tests for a whole number that half the rows of some label share, however rare it is elsewhere."""
    sizes, found = np.bincount(labels), [np.zeros(0, ATOM)]
    whole = np.array([is_whole(scale) for scale in scales])
    for label in np.flatnonzero(sizes >= TUNING.fewest_rare_rows)[: TUNING.typical_labels]:
        ranked = np.sort(values[:, labels == label][:, : TUNING.rows_for_derived_cuts], axis=1)
        middle = ranked[:, ranked.shape[1] // 2]
        shared = np.flatnonzero(whole & ((ranked == middle[:, None]).mean(axis=1) >= 0.5))
        found.append(number_atoms(scales, shared, middle[shared], middle[shared]))
    return np.concatenate(found)


def _on_all(features: Features, chosen: Indices, values: Doubles, rows: Rows) -> Doubles:
    """The values of some features on all the rows, given those of all features on the first."""
    return values[chosen] if values.shape[1] == len(rows) else features.take(chosen).values(rows.points)


def _long_scale_atoms(
    features: Features, long: Indices, values: Doubles, rows: Rows, breadth: Breadth
) -> Iterator[Atoms]:
    def scales(chosen: Indices) -> list[Scale]:
        return [features.members[index].scale for index in chosen]

    def owned(atoms: Atoms, chosen: Indices) -> Atoms:
        atoms["feature"] = chosen[atoms["feature"]]
        return atoms

    plain, derived = long[features.plain[long]], long[~features.plain[long]]
    share = min(1, MAX_ATOMS / 2 / max(len(plain) * breadth.cuts + len(derived) * breadth.derived_cuts, 1))
    if features.closed:
        yield owned(_typical_values(scales(long), values[long], rows.labels), long)
    if len(derived):
        cuts = max(int(breadth.derived_cuts * share), 2)
        sample = values[derived, : max(TUNING.rows_for_derived_cuts, 32 * cuts)]
        yield owned(_chosen_numbers(scales(derived), sample, cuts), derived)
        if not features.closed:  # a table has so few spread cuts that a sharp relation could hide between two
            yield owned(_sharpest_cuts(scales(derived), sample, rows.labels[: sample.shape[1]]), derived)
    if len(plain):
        on_all = _on_all(features, plain, values, rows)
        yield owned(_chosen_numbers(scales(plain), on_all, max(int(breadth.cuts * share), 2)), plain)


def _is_idle_distance(expression: Expression, values: Mapping[Expression, Doubles]) -> bool:
    """Where a difference has one sign, its size adds only a claim about rows of the other sign."""
    signed = values.get(expression.args[0]) if expression.op == "abs" else None
    return signed is not None and not ((signed < 0).any() and (signed > 0).any())


def choose_atoms(features: Features, values: Doubles, rows: Rows, breadth: Breadth) -> tuple[Atoms, bool]:
    """The atoms, given each feature's `values` on the first rows, and whether the language has no others."""
    blocks, long, whole = [], [], features.whole
    signed = dict(zip((feature.expression for feature in features.members), values, strict=True))
    for index, feature in enumerate(features.members):
        scale, block = feature.scale, _listed_atoms(feature.scale)
        if prices.is_unordered(scale) and span_of(scale)[1] >= prices.MOST_LISTED_FOR_SETS:
            (codes,) = _on_all(features, np.array([index]), values, rows)
            chosen = _chosen_categories(scale, codes, rows, block is not None)
            block, whole = (block or b"") + _as_atoms(chosen).tobytes(), False
        elif not features.closed and _is_idle_distance(feature.expression, signed):
            block = b""
        elif block is None:
            long.append(index)
        blocks.append(block or b"")
    atoms = np.frombuffer(b"".join(blocks), ATOM).copy()
    atoms["feature"] = np.repeat(np.arange(len(blocks)), [len(block) // ATOM.itemsize for block in blocks])
    if long:
        atoms = np.concatenate([atoms, *_long_scale_atoms(features, np.array(long), values, rows, breadth)])
    atoms["price"] += features.prices[atoms["feature"]]
    atoms["negated"] += features.prices[atoms["feature"]]
    if features.forbidden.categories:
        atoms = atoms[[features.forbidden.allows(condition_of(features, atom, False)) for atom in atoms]]
    if len(atoms) > MAX_ATOMS:
        atoms, whole = atoms[np.sort(atoms["price"].argsort(kind="stable")[:MAX_ATOMS])], False
    return atoms, whole and not long


def cut_atoms(features: Features, owners: Indices, lo: Doubles, hi: Doubles) -> Atoms:
    """The `number_atoms` of some of the features, each at its whole price."""
    used, places = np.unique(owners, return_inverse=True) if len(owners) > 1 else (owners, 0 * owners)
    atoms = number_atoms([features.members[index].scale for index in used.tolist()], places, lo, hi)
    atoms["feature"] = owners
    atoms["price"] = atoms["negated"] = atoms["price"] + features.prices[owners]
    return atoms


def condition_of(features: Features, atom: np.void, negated: bool) -> Condition:
    index, test, constant, members, price, negated_price = atom.item()
    feature, operator = features.members[index], OPERATORS[test]
    codes: list[float] = [code for code in range(members.bit_length()) if members >> code & 1]
    feature, constants = unruled(feature, codes or [constant])
    operator, price = (NEGATION[operator], negated_price) if negated else (operator, price)
    is_short = prices.is_short(feature.scale)
    return condition(feature, operator, constants, price, short=is_short, closed=features.closed)
