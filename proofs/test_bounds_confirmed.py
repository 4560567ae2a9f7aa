"""The contracts of the bound functions, and the laws that tie them to the proofs."""

import inspect

import pytest

from aether._orbits import bounds
from proofs import bound_laws as laws
from proofs import claims
from proofs.gate import confirm
from proofs.theorem import theorem

LAWS = {
    claims.ERROR_FLOOR: [laws.error_floor],
    claims.POOLING: [laws.pooling],
    claims.JOIN_RECOVERY: [laws.join_recovery],
    claims.PRECISION: [laws.precision],
    claims.RECALL: [laws.recall],
    claims.EXACT_PRECISION: [laws.exact_precision],
    claims.EXACT_RECALL: [laws.exact_recall],
    claims.ABSTENTION: [laws.abstention],
    claims.CAPACITY: [laws.capacity],
    claims.CAPACITY_RATES: [laws.capacity_precision, laws.capacity_recall],
    "Ratios are ordered by value": [laws.ratio_order],
}


def functions_of(module):
    members = inspect.getmembers(module, inspect.isfunction)
    return [function for _, function in members if function.__module__ == module.__name__]


@pytest.mark.parametrize(
    "listed",
    [pytest.param(listed, marks=theorem(claim), id=listed[0].__name__) for claim, listed in LAWS.items()],
)
def test_law(listed):
    return confirm(*listed)


def test_every_law_is_listed():
    public = {function for function in functions_of(laws) if not function.__name__.startswith("_")}
    assert public == {law for listed in LAWS.values() for law in listed}


@theorem(claims.REFUSALS)
def test_every_function_keeps_its_contract():
    return confirm(*functions_of(bounds))
