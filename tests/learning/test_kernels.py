"""The compiled kernels, against definitions over plain sets of bit positions."""

import math
import random
from itertools import combinations, product

import attrs
import numpy as np
import pytest

from aether import Language
from aether import domains as d
from aether._learning.verify import holds
from aether._search import bit_kernels, count_kernels, exact, list_kernels
from aether._search.bitboard import Bitboard
from aether._search.fitting import Fit
from aether._search.layout import (
    AMONG,
    AT_MOST,
    BELOW,
    EQUAL,
    LENGTH,
    LONGEST_RULE,
    PRESENT,
    as_rules,
    lay_out,
    lines_of,
)
from aether._search.rows import Rows, canonical_rows
from aether._search.task import Task

DOMAIN = d.Record(a=d.Integers(0, 5), b=d.Maybe(d.Nominal("pqrs")), c=d.Reals(0, 1), e=d.of(bool))
SEEDS = range(6)
PRICE = 3.0


def bits_of(words):
    return {at for at in range(64 * len(words)) if int(words[at >> 6]) >> (at & 63) & 1}


@attrs.frozen
class Scene:
    """A noisy, weighted problem with three labels, and what the kernels should make of it."""

    fit: Fit
    board: object
    draw: random.Random
    literals: dict

    @classmethod
    def of(cls, seed):
        numbers = np.random.default_rng(seed)
        codes = DOMAIN._draw(150, numbers)
        labels = np.where(numbers.random(150) < 0.1, 2, (codes[0] > 2) & (codes[2] < 0.7))
        rows = canonical_rows(codes, labels, numbers.integers(1, 1 + 3 ** (seed % 3), 150).astype(float))
        task = Task(domain=DOMAIN, labels=(0, 1, 2), exact=False, language=Language(without=["arithmetic"]))
        fit = Fit.of(task, rows)
        vocabulary = fit.vocabulary
        board = Bitboard.of(
            vocabulary.masks, vocabulary.prices + 1, vocabulary.groups, fit.layout, 1 + math.log2(3)
        )
        board = board._replace(error_price=PRICE)
        valid, literals = bits_of(board.valid), {}
        for atom, mask in enumerate(map(bits_of, board.masks)):
            for flip in np.flatnonzero(np.isfinite(board.costs[:, atom])).tolist():
                literals[2 * atom + flip] = valid - mask if flip else mask
        return cls(fit, board, random.Random(seed), literals)

    def weight(self, bits):
        return sum(1 << int(self.board.shifts[at >> 6]) for at in bits)

    def cover(self, rule):
        return bits_of(self.board.valid).intersection(*(self.literals[literal] for literal in rule))

    def bits(self, rule):
        own = sum(self.board.costs[literal & 1, literal >> 1] for literal in rule)
        return self.board.rule_bits + own - math.log2(math.factorial(len(rule)))

    def wrong(self, draft):
        said = {at: label for label, rule in draft for at in self.cover(rule)}
        return {at for at, label in said.items() if label != self.board.labels[at >> 6]}

    def cost(self, draft):
        return PRICE * self.weight(self.wrong(draft)) + sum(self.bits(rule) for _, rule in draft[1:])

    def saving(self, stake, label, rule):
        changed = stake & self.cover(rule)
        fixed = {at for at in changed if self.board.labels[at >> 6] == label}
        return PRICE * (self.weight(fixed) - self.weight(changed - fixed)) - self.bits(rule)

    def draft(self, length):
        rules = (self.draw.sample(sorted(self.literals), self.draw.randint(1, 2)) for _ in range(length))
        return [(0, []), *((self.draw.randrange(3), rule) for rule in rules)]

    def arrays(self, draft):
        rules, covers = as_rules(draft), np.empty((len(draft), len(self.board.valid) + 1), np.int64)
        for rule, cover in zip(rules, covers, strict=True):
            list_kernels._cover(self.board, rule, cover)
        return rules, covers, np.arange(len(draft))


@pytest.fixture(scope="module", params=SEEDS)
def scene(request):
    return Scene.of(request.param)


def test_pack_sets_the_bit_of_each_row_on_which_an_atom_holds():
    numbers = [math.nan, -math.inf, -1.0, -0.0, 0.0, 5e-324, 1.0, 2.0, 61.0, math.inf]
    codes = [math.nan, -2.0, 0.0, 1.0, 2.0, 61.0]
    values = np.array([random.Random(0).choices(row, k=192) for row in (numbers, codes)])
    meanings = {
        EQUAL: lambda value, constant, members: value == constant,
        AT_MOST: lambda value, constant, members: value <= constant,
        BELOW: lambda value, constant, members: value < constant,
        PRESENT: lambda value, constant, members: value == value,
        AMONG: lambda value, constant, members: value >= 0 and members >> int(value) & 1,
    }
    cases = list(product(meanings, (-1.0, 0.0, 1.0, 1e300), (0b101, 2**61 + 2)))
    tests, constants, sets = map(np.array, zip(*cases, strict=True))
    features, masks = (tests == AMONG).astype(np.int64), np.empty((len(cases), 3), np.int64)
    for feature, word in product(range(2), range(3)):
        block = values[feature : feature + 1, 64 * word : 64 * word + 64].copy()
        bit_kernels.pack(block, bit_kernels.Tests.of(features, tests, constants, sets), masks, feature, word)
    for (test, *rest), row, mask in zip(cases, values[features].tolist(), masks, strict=True):
        assert bits_of(mask) == {at for at, value in enumerate(row) if meanings[test](value, *rest)}


@pytest.mark.parametrize("weights", [[1, 1], [1, 2], [1, 1000, 77], [0.3, 0.3], [0.3, 1.7, 250.1]])
def test_the_bits_of_a_row_add_up_to_its_weight(weights):
    rows = canonical_rows([np.arange(300.0)], np.arange(300) % 4, np.resize(np.array(weights, float), 300))
    layout, total = lay_out(rows, 4), np.zeros(300)
    for at in bits_of(layout.valid):
        assert layout.labels[at >> 6] == rows.labels[layout.rows[at]]
        total[layout.rows[at]] += layout.unit * 2 ** layout.shifts[at >> 6]
    np.testing.assert_allclose(total, rows.weights, rtol=0.03 if 250.1 in weights else 1e-12)


def test_each_literal_is_the_mask_of_its_condition(scene):
    points = scene.fit.rows.codes.T[scene.fit.layout.rows].tolist()
    for literal in scene.draw.sample(sorted(scene.literals), 60):
        condition = scene.fit.vocabulary.condition(literal)
        assert scene.literals[literal] == {at for at in scene.cover([]) if holds(condition, points[at])}
        assert condition.bits == scene.fit.vocabulary.prices[literal & 1, literal >> 1]
    assert len(set(map(frozenset, scene.literals.values()))) == len(scene.literals)


@pytest.mark.parametrize(("atoms", "size", "most_weight"), [(1, 1, 1), (512, 200, 9), (700, 13_000, 1)])
@pytest.mark.parametrize("share", [0, 0.03, 1])
def test_counting_weighs_the_rows_of_a_cover_for_every_atom(atoms, size, most_weight, share):
    random = np.random.default_rng(size)
    labels, weights = random.integers(0, 3, size), random.integers(1, most_weight + 1, size)
    rows = Rows(np.zeros((1, size)), labels, weights.astype(float))
    holds, chosen = (
        random.random((atoms, size)) < np.linspace(1, 0, atoms)[:, None],
        random.random(size) < share,
    )
    layout, out = lay_out(rows, 3), np.empty(atoms, np.int64)
    board = Bitboard.of(layout.pack(holds), np.ones((2, atoms)), np.arange(atoms), layout, 0)
    for other in (0, 1):
        counted = weights * chosen * ((labels != 1) == other)
        assert count_kernels.count_kind(board, layout.pack(chosen), 1, other, out) == counted.sum()
        assert out.tolist() == (holds @ counted).tolist()


def test_a_thinned_layout_keeps_a_like_share_of_each_label_and_weight():
    labels, weights = np.repeat([0, 1, 2], [6400, 1280, 3]), np.resize([1.0, 2.0], 7683)
    layout = lay_out(Rows(np.zeros((1, len(labels))), labels, weights), 3)
    sample, kept = layout.thinned(5)
    assert np.bincount(sample.labels, sample.weights(sample.valid)).tolist() == [9600 / 5, 1920 / 5, 4]
    assert sample.pack(labels == 1).tolist() == layout.pack(labels == 1)[kept].tolist()


def test_a_cover_is_the_intersection_of_its_literals(scene):
    draft = scene.draft(10)
    rules, covers, _ = scene.arrays(draft)
    for (_, literals), rule, cover in zip(draft, rules, covers, strict=True):
        assert list_kernels._cover(scene.board, rule, cover) == pytest.approx(scene.bits(literals))
        assert bits_of(cover[:-1]) == scene.cover(literals)


def test_a_stake_is_where_a_new_rule_would_change_the_outcome(scene):
    draft = scene.draft(3)
    for place, label in product(range(1, 5), range(3)):
        list_kernels._stake(scene.board, *scene.arrays(draft), len(draft), place, label)
        everywhere = [*draft[:place], (label, []), *draft[place:]]
        assert bits_of(scene.board.scratch.stake) == scene.wrong(draft) ^ scene.wrong(everywhere)


def test_a_rule_is_placed_where_it_fixes_most(scene):
    for _ in range(8):
        *draft, new = scene.draft(4)
        place = list_kernels._place(scene.board, *scene.arrays([*draft, new]), len(draft), len(draft))
        errors = [
            scene.weight(scene.wrong([*draft[:at], new, *draft[at:]])) for at in range(1, len(draft) + 1)
        ]
        assert errors[place - 1] == min(errors)


@pytest.mark.parametrize("longest", [1, 3])
def test_the_beam_reports_a_true_saving_that_no_single_literal_beats(scene, longest):
    out, stake = np.zeros(LONGEST_RULE, np.int64), scene.board.valid * (scene.board.labels != 2)
    saving, length = bit_kernels.beam(scene.board, stake, 1, out, 0, longest, 4, -math.inf, out)
    at_stake = bits_of(stake)
    single = max(scene.saving(at_stake, 1, [literal]) for literal in scene.literals)
    assert saving == pytest.approx(scene.saving(at_stake, 1, out[:length].tolist()))
    assert 0 < length <= longest
    assert saving == pytest.approx(single) if longest == 1 else saving > single


def test_revising_reports_true_totals_and_does_no_harm(scene):
    for length in (0, 3, 8):
        draft = scene.draft(length)
        rules, covers, order = scene.arrays(draft)
        free, notes = np.empty_like(covers), np.empty((2, len(draft)), np.int64)
        count, bits, errors = list_kernels.revise(scene.board, rules, covers, order, free, notes, 100)
        revised = lines_of(rules[order[:count]])
        assert errors == scene.weight(scene.wrong(revised))
        assert bits + PRICE * errors == pytest.approx(scene.cost(revised))
        assert scene.cost(revised) <= scene.cost(draft) + 1e-6


@pytest.mark.parametrize("room", [1, 2, 50])
def test_growing_adds_only_rules_that_pay_and_fit_the_room(scene, room):
    rules, covers, order = scene.arrays([(2, [])] * 9)
    hopes, places, found = np.full(6, np.inf), np.array([1.0, 0.0]), np.zeros((6, LONGEST_RULE + 2), np.int64)
    count = list_kernels.grow(scene.board, rules, covers, order, 1, hopes, places, found, room)
    costs = [
        scene.cost(lines_of(rules[[row for row in order[:count] if row <= last]])) for last in range(count)
    ]
    assert count > 1
    assert costs == sorted(set(costs), reverse=True)
    assert rules[order[:count], LENGTH].sum() <= room


@pytest.mark.parametrize("seed", range(20))
def test_the_exact_search_beats_every_list_of_rules(seed):
    draw, n = random.Random(seed), 3
    masks = [1 << at for at in range(n)] + draw.sample(range(1 << n), 4)
    prices, labels = [draw.uniform(1, 9) for _ in masks], draw.sample([0, 0, 1, 1, 2], n)

    def says(draft):
        holding = (
            [label for label, rule in draft if all(masks[a] >> at & 1 for a in rule)] for at in range(n)
        )
        return [each[-1] for each in holding]

    def bits(rule):
        return 1 + math.log2(3) + sum(prices[a] + 1 for a in rule) - math.log2(math.factorial(len(rule)))

    rules = [rule for k in range(1, n + 1) for rule in combinations(range(len(masks)), k)]
    cheapest = {tuple(says([(0, ()), (1, rule)])): rule for rule in sorted(rules, key=bits, reverse=True)}
    choices = [(label, cheapest[cover]) for cover in cheapest for label in range(3) if any(cover)]
    # Each rule of a shortest list decides a point, and so does its default: it has fewer than n rules.
    lists = (tail for length in range(n) for tail in product(choices, repeat=length))
    fitting = (tail for tail in lists if any(says([(default, ()), *tail]) == labels for default in range(3)))
    fewest = min(sum(bits(rule) for _, rule in tail) for tail in fitting)
    found = lines_of(exact.shortest(np.array(masks), np.array(prices), np.array(labels), 3))
    assert says(found) == labels
    assert sum(bits(rule) for _, rule in found[1:]) == pytest.approx(fewest)
