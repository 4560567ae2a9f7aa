"""What every benchmark shares: a clock, and the Markdown tables that go into the manual."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

T = TypeVar("T")


def timed(call: Callable[[], T]) -> tuple[T, float]:
    """The result, and the processor time in seconds, summed over threads."""
    start = time.process_time()
    result = call()
    return result, time.process_time() - start


def median_seconds(calls: Mapping[str, Callable[[], object]], repeats: int = 5) -> dict[str, float]:
    """Each call's median time after a warm-up. They take turns, so that other work slows all alike."""
    for call in calls.values():
        call()
    turns = [{name: timed(call)[1] for name, call in calls.items()} for _ in range(repeats)]
    return {name: statistics.median(turn[name] for turn in turns) for name in calls}


def duration(seconds: float) -> str:
    unit, size = ("s", 1.0) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    amount = seconds / size
    return f"{amount:,.{1 if amount < 10 else 0}f} {unit}"


def speed_up(peer_seconds: float, own_seconds: float) -> str:
    """The peer's time over aether's. A loss is bold."""
    ratio = peer_seconds / own_seconds
    text = f"{ratio:,.{2 if ratio < 1 else 1 if ratio < 10 else 0}f}x"
    return f"**{text}**" if ratio < 1 else text


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    _print_row(header)
    print("|" + "---|" * len(header))
    for row in rows:
        _print_row(row)
    print()


def _print_row(cells: Sequence[object]) -> None:
    print("| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |", flush=True)
