"""Learn from one wide table in memory and in DuckDB, and compare the processor time.

    python benchmarks/wide_table.py --columns 2000 --rows 500 5000 20000

Two of the normal columns decide the label, and 5% of the labels are drawn at random.
"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import aether


def wide(rows, columns):
    random = np.random.default_rng(rows)
    cells = random.normal(size=(columns, rows))
    planted = (cells[17] > 0) & (cells[-9] < 0.5)
    labels = np.where(random.random(rows) < 0.05, random.random(rows) < 0.5, planted)
    return pa.table([*cells, labels], names=[*(f"x{at}" for at in range(columns)), "y"])


def timed(table, repeats):
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        rules = aether.learn_table(table, "y")
        seconds.append(time.process_time() - start)
    return min(seconds), rules


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--columns", type=int, default=2_000)
    parser.add_argument("--rows", nargs="+", type=int, default=[500, 5_000, 20_000])
    parser.add_argument("--repeats", type=int, default=2, help="the best time is reported")
    options = parser.parse_args()
    aether.learn_table(duckdb.from_arrow(wide(200, 20)), "y")  # loads the kernels and the engine
    print("| Rows | In memory | A DuckDB table | A Parquet file |\n|---|---|---|---|")
    for rows in options.rows:
        table = wide(rows, options.columns)
        with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
            pq.write_table(table, path := Path(folder, "wide.parquet"))
            connection.from_arrow(table).create("wide")
            own, expected = timed(table, options.repeats)
            cells = [f"{rows:,}", f"{own:.1f} s"]
            for other in (connection.table("wide"), path):
                seconds, rules = timed(other, options.repeats)
                cells.append(
                    f"{seconds:.1f} s, {seconds / own:.1f}x{'' if rules == expected else ', other rules'}"
                )
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
