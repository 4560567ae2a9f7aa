"""Time audits of large Parquet files beside a hand-written DuckDB query.

    python -m benchmarks.scale [integers few text gold] [--rows N]

Each audit runs in a new process whose memory the system caps at `--memory` GB, and is timed from opening the
file. The hand-written query gets the same DuckDB settings, returns the floor and the flagged count alone, and
compares values as they are. aether also trims or folds text, and finds the largest groups. Needs Linux.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import duckdb

import aether
from aether._files.database import Database
from benchmarks.reporting import duration, print_table, speed_up, timed

# A title, and SQL for the columns of row i of n.
CASES = {
    "integers": ("integers, half distinct", "(hash(i) % (n * 5 // 8))::BIGINT AS answer"),
    "few": ("text, 100,000 distinct", "'rec-' || hash(i) % 100000 AS answer"),
    "text": ("text, half distinct", "'rec-' || hash(i) % (n * 5 // 8) AS answer"),
    "gold": (
        "the same with a gold column",
        "'rec-' || hash(i) % (n * 5 // 8) AS answer, 'rec-' || i AS truth",
    ),
}
COUNTS = "SELECT answer, count(*) AS k FROM '{path}' WHERE answer IS NOT NULL GROUP BY answer"
PLAIN = f"SELECT sum(k - 1), sum(k) FILTER (k > 1) FROM ({COUNTS})"
WITH_GOLD = f"""
    SELECT sum(greatest(k - coalesce(c, 0), 0)), sum(k) FILTER (k > coalesce(c, 0))
    FROM ({COUNTS}) LEFT JOIN (SELECT truth, count(*) AS c FROM '{{path}}' GROUP BY truth) ON answer = truth
"""


def write(columns, rows, path):
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(
            f"COPY (SELECT {columns} FROM (SELECT i, {rows} AS n FROM range({rows}) t(i))) TO '{path}'"
        )


def by_hand(path, gold):
    try:
        return Database(path).rows((WITH_GOLD if gold else PLAIN).format(path=path))[0]
    except MemoryError:
        return None


def by_aether(path, gold):
    result = aether.audit_table(path, "answer", "truth" if gold else None)
    return result.error_floor, result.flagged_count


def capped(gigabytes, function, *arguments):
    """Elapsed seconds, processor seconds, the peak of memory in GB, and the result."""
    limit = int(gigabytes * 10**9)
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    start = time.perf_counter()
    result, cpu = timed(partial(function, *arguments))
    seconds = time.perf_counter() - start
    # Unlike getrusage, this leaves out the parent's peak.
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    return seconds, cpu, int(peak.split()[1]) * 1024 / 10**9, result


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(capped, *arguments).result()


def race(case, path, options):
    title, columns = CASES[case]
    write(columns, options.rows, path)
    turns = [
        [in_new_process(options.memory, function, path, case == "gold") for function in (by_hand, by_aether)]
        for _ in range(options.repeats)
    ]
    best = (min(runs, key=lambda run: run[1]) for runs in zip(*turns, strict=True))
    (_, hand, _, expected), (_, ours, peak, found) = best
    if expected is None:
        return title, duration(ours), f"{peak:.2f} GB", "out of memory", ""
    assert found == expected, f"on {title}, aether found {found} and the query {expected}"
    return title, duration(ours), f"{peak:.2f} GB", duration(hand), speed_up(hand, ours)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE")
    parser.add_argument("--rows", type=int, default=10**7)
    parser.add_argument("--memory", type=float, default=2)
    parser.add_argument("--repeats", type=int, default=1, help="the best time is reported")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = (race(case, str(Path(folder, "answers.parquet")), options) for case in options.cases or CASES)
        print_table([f"{options.rows:,} answers", "aether", "Its memory", "By hand", "Speed-up"], rows)


if __name__ == "__main__":
    main()
