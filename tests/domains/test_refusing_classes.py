from dataclasses import dataclass
from typing import Annotated

import pytest

from aether import InputError
from aether import domains as d


@dataclass(frozen=True)
class Span:
    start: Annotated[int, range(4)]
    end: Annotated[int, range(4)]

    def __post_init__(self):
        if self.start >= self.end:
            raise ValueError("empty")


def test_samples_and_iteration_skip_what_the_class_refuses():
    spans = d.of(Span)
    assert len(list(spans)) == 6
    assert len(spans.sample(200)) == 200
    assert set(spans.sample(200)) == set(spans)


def test_a_class_that_refuses_everything_cannot_be_sampled():
    @dataclass
    class Never:
        flag: bool

        def __post_init__(self):
            raise ValueError("never")

    with pytest.raises(InputError, match="refused all"):
        d.of(Never).sample(5000)
