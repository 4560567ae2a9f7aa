"""Seeded damage to JSON data, for the loaders."""

import copy

ODD = [
    *(
        None,
        True,
        False,
        0,
        1,
        -1,
        2,
        7,
        0.5,
        10**6,
        2**53,
        10**400,
        1e308,
        -1e308,
        float("inf"),
        float("nan"),
    ),
    *("", "x", "slot", "in", "Record", "\n", "\ud800", [], [[]], [0, 0], {}, {"type": "Reals"}),
    *({"enum": 3}, {"enum": ["a"]}, {"float": "nan"}, {"decimal": "sNaN"}, {"date": "x"}, {"set": [[]]}),
]


def places(data):
    """Each container within the data, with each of its keys."""
    if isinstance(data, dict | list):
        for key in list(data) if isinstance(data, dict) else range(len(data)):
            yield data, key
            yield from places(data[key])


def damaged(data, draw):
    """A copy with one or two parts deleted, replaced by an odd value, or replaced by another of its parts."""
    data = copy.deepcopy(data)
    for _ in range(draw.randint(1, 2)):
        every = list(places(data))
        if every:
            (holder, key), (other, other_key), way = draw.choice(every), draw.choice(every), draw.random()
            if way < 0.15:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(draw.choice(ODD) if way < 0.7 else other[other_key])
    return data
