"""Learn from one wide table in memory and in DuckDB, and compare the processor time.

    python -m benchmarks.wide_table --columns 2000 --rows 500 5000 20000

Two of the normal columns decide the label, and 5% of the labels are drawn at random.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import aether
from benchmarks.reporting import duration, print_table, timed


def wide(rows, columns):
    random = np.random.default_rng(rows)
    cells = random.normal(size=(columns, rows))
    planted = (cells[17] > 0) & (cells[-9] < 0.5)
    labels = np.where(random.random(rows) < 0.05, random.random(rows) < 0.5, planted)
    return pa.table([*cells, labels], names=[*(f"x{at}" for at in range(columns)), "y"])


def line(rows, columns):
    table = wide(rows, columns)
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        pq.write_table(table, path := Path(folder, "wide.parquet"))
        connection.from_arrow(table).create("wide")
        (expected, own), *others = (
            timed(partial(aether.learn_table, each, "y")) for each in (table, connection.table("wide"), path)
        )
    ratios = (
        f"{seconds / own:.1f}x{'' if rules == expected else ', other rules'}" for rules, seconds in others
    )
    return f"{rows:,}", duration(own), *ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--columns", type=int, default=2_000)
    parser.add_argument("--rows", nargs="+", type=int, default=[500, 5_000, 20_000])
    options = parser.parse_args()
    aether.learn_table(duckdb.from_arrow(wide(200, 20)), "y")  # loads the kernels and the engine
    header = ["Rows", "In memory", "A DuckDB table, as a multiple", "A Parquet file, as a multiple"]
    print_table(header, (line(rows, options.columns) for rows in options.rows))


if __name__ == "__main__":
    main()
