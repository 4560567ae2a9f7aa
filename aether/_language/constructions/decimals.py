"""What a `Decimal` offers: its nearest double, and how many places it has."""

from __future__ import annotations

import attrs

from aether._language.constructions.records import scalar
from aether._language.describing import applied
from aether._language.features import listed
from aether._language.offers import Offer, Site, derive
from aether.domains._scalars import Decimals


@derive.register(Decimals)
def _decimals(domain: Decimals, site: Site) -> Offer:
    text = scalar(domain, site).fields[0]
    number = attrs.evolve(applied("spelt_number", text, k=False), scale=domain._reals)
    return Offer([(0.0, number)], [number], listed("counts", [applied("decimal_places", text)]))
