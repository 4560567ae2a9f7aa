"""Members as a value of their own, and how many of them pass some tests.

An operation whose scale is `Each` gives a list with a tuple of cells for each member. `passing` and `failing`
take one of those, then any number of other values. Their parameter is a tuple of conditions, whose slots are
a member's cells and then those values. They are missing if the members are.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import nan

from aether._errors import InputError
from aether._language.features import Each, Feature, Scale
from aether._language.operations.record import Operation


def listed(size: float, *cells: object, k: Sequence[str]) -> list[tuple[object, ...]] | float:
    """The first `size` members. After their noun, k names the cells of one."""
    width = len(k) - 1
    if size != size:
        return nan
    return [cells[start : start + width] for start in range(0, len(cells), width) if start < size * width]


def passing(members: list[tuple[object, ...]] | float, *outside: object, k: Callable[..., bool]) -> float:
    return nan if isinstance(members, float) else float(sum(k(*cells, *outside) for cells in members))


def failing(members: list[tuple[object, ...]] | float, *outside: object, k: Callable[..., bool]) -> float:
    return nan if isinstance(members, float) else len(members) - passing(members, *outside, k=k)


def _are_names(k: object) -> bool:
    return isinstance(k, tuple) and len(k) > 1 and all(isinstance(n, str) and n.isprintable() for n in k)


def _listed_scale(args: Sequence[Feature], k: tuple[str, ...]) -> Scale:
    (size, *cells), width = args, len(k) - 1
    scales = [cell.scale for cell in cells]
    if not size.is_coded or len(cells) % width or any(isinstance(scale, Each) for scale in scales):
        raise InputError(f"{k[0]} has no size, or not {width} cells a member")
    if any(cell.is_coded != cells[at % width].is_coded for at, cell in enumerate(cells)):
        raise InputError(f"the members of {k[0]} are not alike")
    return Each(k[0], tuple(zip(k[1:], scales, strict=False)))


def _over_members(python: Callable[..., float], more: str, zero: str) -> Operation:
    return Operation(
        name=python.__name__,
        arity=None,
        takes=(object,),
        parameter=lambda k: isinstance(k, tuple) and bool(k),
        spell=lambda _, tests: " and ".join(map(str, tests)),
        words=f"{more} {{0}} has {{k}}",
        denial=f"{zero} {{0}} has {{k}}",
        python=python,
    )


OPERATIONS = (
    Operation(
        name="listed",
        arity=None,
        fewest=2,
        takes=(object,),
        parameter=_are_names,
        spell=lambda _, k: k[0],
        gives=_listed_scale,
        words="{k}",
        python=listed,
    ),
    _over_members(passing, "some", "no"),
    _over_members(failing, "not every", "every"),
)
