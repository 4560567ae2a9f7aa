"""Learn planted rules from large Parquet or CSV files, and time the engine's prediction.

    python -m benchmarks.scale_learning --rows 5000000 50000000

Each run is a new process whose memory the system caps at `--memory` GB, timed from opening the file. A share
`--noise` of the labels is drawn at random. The rules are judged on fresh rows with clean labels. Needs Linux.
"""

import argparse
import tempfile
from pathlib import Path

import duckdb

import aether
from benchmarks.reporting import duration, print_table
from benchmarks.scale import in_new_process, write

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
    predicted = aether.predict_table(certificate, duckdb.sql(f"FROM '{path}'"))
    return predicted.filter("prediction <> label").count("*").fetchall()[0][0]


def runs(folder, options):
    path, fresh = str(folder / f"train.{options.format}"), str(folder / "fresh.parquet")
    write(columns(1, 0), FRESH_ROWS, fresh)
    aether.learn_table({"x": range(99)}, [x < 9 for x in range(99)])  # compiles the kernels, once
    for rows in options.rows:
        write(columns(0, options.noise), rows, path)
        seconds, cpu, peak, rules = in_new_process(options.memory, learn, path)
        predicting = in_new_process(options.memory, mistakes, rules, path)[0]
        learning = duration(seconds), duration(cpu), f"{peak:.2f} GB", rules.condition_count
        yield f"{rows:,}", *learning, f"{mistakes(rules, fresh):,}", duration(predicting)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[5 * 10**6, 5 * 10**7])
    parser.add_argument("--format", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--memory", type=float, default=2)
    parser.add_argument("--noise", type=float, default=0.05)
    options = parser.parse_args()
    header = ["Rows", "Learning", "Its CPU time", "Peak memory", "Conditions", "Wrong in 10⁶", "Predicting"]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, runs(Path(folder), options))


if __name__ == "__main__":
    main()
