"""Learn planted rules from large Parquet files, and time the engine's prediction.

    python benchmarks/scale_learning.py --rows 5000000 50000000

Each run is a new process whose memory the system caps at `--memory` GB, timed from opening the file. A share
`--noise` of the labels is drawn at random. The rules are judged on fresh rows with clean labels. Needs Linux.
"""

import argparse
import tempfile
from pathlib import Path

import duckdb
from scale import in_new_process, write

import aether

PLANTED = """CASE
    WHEN region = 'r3' AND age < 25 AND visits >= 40 THEN 'review'
    WHEN debt > income THEN 'refuse'
    WHEN score < 0.3172 AND NOT owner THEN 'refuse'
    ELSE 'grant' END"""
FRESH_ROWS = 1_000_000


def columns(seed, noise):
    def below(limit, column):
        return f"(hash(i * 100 + {10 * seed + column}) % {limit})::BIGINT"

    return f"""{below(62, 0)} + 18 AS age, {below(90_000, 1)} + 10000 AS income, {below(40_000, 2)} AS debt,
        {below(10**6, 3)} / 1e6 AS score, {below(2, 4)} = 0 AS owner, 'r' || {below(8, 5)} AS region,
        {below(100, 6)} AS visits, {below(10**6, 7)} / 1e3 AS distance,
        if({below(10**6, 8)} < {noise * 10**6}, ['grant', 'refuse', 'review'][{below(3, 9)} + 1], {PLANTED})
        AS label"""


def learn(path):
    return aether.learn_table(path, target="label")


def mistakes(certificate, path):
    duckdb.execute("SET enable_progress_bar = false")
    predicted = aether.predict_table(certificate, duckdb.read_parquet(path))
    return predicted.filter("prediction <> label").count("*").fetchall()[0][0]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", nargs="+", type=int, default=[5 * 10**6, 5 * 10**7])
    parser.add_argument("--memory", type=float, default=2)
    parser.add_argument("--noise", type=float, default=0.05)
    parser.add_argument("--repeats", type=int, default=1, help="the best time is reported")
    options, previous = parser.parse_args(), None
    with tempfile.TemporaryDirectory() as folder:
        path, fresh = str(Path(folder, "train.parquet")), str(Path(folder, "fresh.parquet"))
        write(columns(1, 0), FRESH_ROWS, fresh)
        aether.learn_table({"x": range(99)}, [x < 9 for x in range(99)])  # compiles the kernels, once
        for rows in options.rows:
            write(columns(0, options.noise), rows, path)
            runs = [in_new_process(options.memory, learn, path) for _ in range(options.repeats)]
            seconds, cpu, peak, certificate = min(runs, key=lambda run: run[0])
            predicting = in_new_process(options.memory, mistakes, certificate, path)[0]
            line = f"{rows:,} rows: learned in {seconds:.1f} s (CPU {cpu:.1f}), peak {peak:.2f} GB"
            if previous:
                line += f", growth {seconds / previous[0]:.1f} (CPU {cpu / previous[1]:.1f})"
            line += f"; predicted in {predicting:.1f} s"
            line += f"; wrong on {mistakes(certificate, fresh):,} of {FRESH_ROWS:,} fresh rows"
            print(line, certificate, sep="\n", flush=True)
            previous = seconds, cpu


if __name__ == "__main__":
    main()
