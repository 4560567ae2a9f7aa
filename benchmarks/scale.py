"""Time audits of large Parquet files beside a hand-written DuckDB query.

    python benchmarks/scale.py integers text few gold --rows 10000000 100000000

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
from pathlib import Path

import duckdb

import aether
from aether._files.database import Database

# SQL for the columns of row i of n. About half of the answers are distinct, except in "few".
CASES = {
    "integers": "(hash(i) % (n * 5 // 8))::BIGINT AS answer",
    "text": "'rec-' || hash(i) % (n * 5 // 8) AS answer",
    "few": "'rec-' || hash(i) % 100000 AS answer",
    "gold": "'rec-' || hash(i) % (n * 5 // 8) AS answer, 'rec-' || i AS truth",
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
    limit = int(gigabytes * 10**9)
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    start, cpu_start = time.perf_counter(), time.process_time()
    result = function(*arguments)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
    # Unlike getrusage, this leaves out the parent's peak.
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    return seconds, cpu, int(peak.split()[1]) * 1024 / 10**9, result


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(capped, *arguments).result()


def time_audits(case, folder, options):
    previous = None
    for rows in options.rows:
        path = str(folder / "answers.parquet")
        write(CASES[case], rows, path)
        turns = [
            [
                in_new_process(options.memory, function, path, case == "gold")
                for function in (by_hand, by_aether)
            ]
            for _ in range(options.repeats)
        ]
        (hand, hand_cpu, _, expected), (ours, cpu, peak, found) = map(min, zip(*turns, strict=True))
        if expected is None:
            print(
                f"{case:9}{rows:>12,} rows  by hand out of memory  aether {ours:6.2f} s  peak {peak:.2f} GB"
            )
            continue
        if found != expected:
            raise SystemExit(f"{case}: aether found {found}, and the query {expected}")
        line = f"{case:9}{rows:>12,} rows  by hand {hand:6.2f} s  aether {ours:6.2f} s  peak {peak:.2f} GB"
        line += f"  ratio {ours / hand:.2f} (CPU {cpu / hand_cpu:.2f})"
        times = ours, cpu, hand, hand_cpu
        if previous:
            growth = [now / before for now, before in zip(times, previous, strict=True)]
            line += "  growth {:.1f} (CPU {:.1f}), by hand {:.1f} (CPU {:.1f})".format(*growth)
        print(line, flush=True)
        previous = times


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--rows", nargs="+", type=int, default=[10**7, 10**8])
    parser.add_argument("--memory", type=float, default=2)
    parser.add_argument("--repeats", type=int, default=1, help="the best time is reported")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            time_audits(case, Path(folder), options)


if __name__ == "__main__":
    main()
