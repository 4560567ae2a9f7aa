"""What a `OneOf` offers: which option a value is, and what each option offers where it is that one."""

from __future__ import annotations

import math

from aether._language.expressions import node
from aether._language.offers import Offer, Site, derive
from aether.domains._paths import Aspect
from aether.domains._records import OneOf


@derive.register(OneOf)
def _one_of(domain: OneOf, site: Site) -> Offer:
    offer = Offer()
    offer.add(derive(domain.slots[0].scalar, site.at(0, Aspect.TYPE)), 1)
    for tag, (name, option, place) in enumerate(
        zip(domain.names, domain.options, domain._places, strict=True)
    ):
        own = derive(option, site.at(place.start, name)).guarded(node("count", site.slot, k=float(tag)))
        offer.add(own, 1 + math.log2(len(domain.options)))
    return offer
