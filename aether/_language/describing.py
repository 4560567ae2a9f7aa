"""The name and the scale of an expression, derived from the records of its operations."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from aether._errors import InputError
from aether._language.expressions import QUANTIFIERS, Expression
from aether._language.features import Each, Feature, Flag, Scale, is_whole, is_wide, numbers, spell
from aether._language.operations import OPERATIONS
from aether._language.operations.record import Operation, is_number
from aether.domains._base import Domain, Slot
from aether.domains._paths import Aspect, path_text

_MOST_NAMED = 6
_LONGEST_NAME = 2_000


def _worded(words: str | Callable[[Sequence[str], str], str], names: Sequence[str], k: str) -> str:
    return words.format(*names, k=k) if isinstance(words, str) else words(names, k)


def _built(
    operation: Operation, names: Sequence[str], args: Sequence[Feature], k: object, scale: Scale | None = None
) -> Feature:
    spelt = operation.spell(args, k) if operation.parameter else ""
    name, op = _worded(operation.words, names, spelt), operation.name
    if scale is None and operation.gives:
        scale = operation.gives(args, k)
    elif scale is None:
        scale = Flag(_worded(operation.denial, names, spelt), name)
    return Feature(name, Expression(op, tuple(arg.expression for arg in args), k), scale)


def _fitting(op: str, args: Sequence[Feature]) -> Operation:
    """Arithmetic on integers that a double may not hold is exact."""
    if f"exact_{op}" in OPERATIONS and any(is_wide(arg.scale) for arg in args):
        return OPERATIONS[f"exact_{op}" if all(is_whole(arg.scale) for arg in args) else op]
    return OPERATIONS[op]


def _operand(feature: Feature, binds: int) -> str:
    """The name, in brackets unless it holds together more tightly than `binds`."""
    inner = OPERATIONS.get(feature.expression.op)
    is_loose = isinstance(feature.scale, Flag) or (inner is not None and 0 < inner.binds <= binds)
    return f"({feature.name})" if is_loose and " " in feature.name else feature.name


def _names(operation: Operation, args: Sequence[Feature]) -> list[str]:
    if operation.arity is None:  # all but the last of its fewest arguments are no members
        first = operation.fewest - 1
        return [*(_operand(arg, 0) for arg in args[:first]), listing([arg.name for arg in args[first:]])]
    return [_operand(arg, operation.binds - (place == 0)) for place, arg in enumerate(args)]


def listing(names: Sequence[str], noun: str = "members") -> str:
    """Some names as one."""
    if len(names) > _MOST_NAMED:
        names = [*names[:2], "...", f"{names[-1]}: {len(names)} {noun}"]
    return f"{{{', '.join(names)}}}"


def applied(op: str, *args: Feature, k: object = 0) -> Feature:
    """An operation on some features, named and typed by its record."""
    operation = _fitting(op, args)
    return _built(operation, _names(operation, args), args, k)


def over(
    op: str, noun: str, members: Sequence[Feature], k: object = 0, scale: Scale | None = None
) -> Feature:
    """An operation on members that have one name in all."""
    return _built(_fitting(op, members), [noun], members, k, scale)


def quantified(op: str, source: Feature, outside: Sequence[Expression], tests: Sequence[object]) -> Feature:
    """Whether some member of `source` is `passing` all the tests, or `failing` one."""
    assert isinstance(source.scale, Each)
    others = (Feature("", expression, source.scale) for expression in outside)
    return _built(OPERATIONS[op], [source.scale.noun], [source, *others], tuple(tests))


def constant(k: float) -> Feature:
    return Feature(spell(k), Expression("constant", (), k), numbers(k, k, k % 1 == 0))


def slot_name(slot: Slot) -> str:
    if slot.path and slot.path[-1] is Aspect.LENGTH:
        return f"len({spell(path_text(slot.path[:-1]))})"
    # An optional record is missing where the slot that marks it as present is.
    return spell(path_text(slot.path[:-1] if slot.path and slot.path[-1] is Aspect.PRESENT else slot.path))


class Describer:
    """The feature that each expression is on some named slots. An ill-typed one raises `InputError`."""

    def __init__(self, slots: Sequence[tuple[str, Scale]]) -> None:
        self.slots = slots
        self._known: dict[Expression, Feature] = {}

    @classmethod
    def of(cls, domain: Domain[object]) -> Describer:
        return cls([(slot_name(slot.under(*domain._own_path)), slot.scalar) for slot in domain.slots])

    def inside(self, args: Sequence[Expression]) -> Describer:
        """For the conditions of a quantifier with these arguments."""
        source, *outside = map(self, args)
        if not isinstance(source.scale, Each):
            raise InputError(f"{source.name} has no members")
        return Describer([*source.scale.slots, *((field.name, field.scale) for field in outside)])

    def __call__(self, expression: Expression) -> Feature:
        if expression not in self._known:
            self._known[expression] = self._describe(expression)
        return self._known[expression]

    def _describe(self, expression: Expression) -> Feature:
        op, k = expression.op, expression.k
        if op in ("slot", "constant") and (expression.args or not is_number(k)):
            raise InputError(f"a {op} is one number, with no arguments")
        if op == "constant":
            return constant(k)
        if op == "slot":
            if k % 1 or not 0 <= k < len(self.slots):
                raise InputError(f"{k!r} is not a slot of the domain")
            name, scale = self.slots[int(k)]
            return Feature(name, expression, scale)
        if op not in OPERATIONS:
            raise InputError(f"{op!r} is not an operation")
        operation, args = OPERATIONS[op], list(map(self, expression.args))
        if not operation.accepts(args):
            raise InputError(f"{listing([arg.name for arg in args])} are not the arguments of {op}")
        if not (operation.parameter or is_number)(k):
            raise InputError(f"{k!r} is not a parameter of {op}")
        if op in QUANTIFIERS:
            return quantified(op, args[0], expression.args[1:], k)
        if op == "given" and not args[0].is_coded:
            raise InputError(f"{args[0].name} is not a number")
        # Shared parts could double the words at each level.
        names = [name if len(name) <= _LONGEST_NAME else "(...)" for name in _names(operation, args)]
        return _built(operation, names, args, k)


def described(expression: Expression, domain: Domain[object]) -> Feature:
    return Describer.of(domain)(expression)
