"""Time the reading of files, and whole commands on them, beside pandas and polars.

python -m benchmarks.files reading --rows 1000 1000000
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from aether._files import read_table
from benchmarks.reporting import duration, median_seconds, print_table, speed_up

READ = "import sys, pandas as pd; f = getattr(pd, 'read_' + sys.argv[1].split('.')[-1])(sys.argv[1]); "
PEERS = {
    "learn": READ + "from sklearn import model_selection as m, tree; y = f.pop('outcome'); "
    "X, t = pd.get_dummies(f), tree.DecisionTreeClassifier(max_leaf_nodes=24); t.fit(X, y); "
    "m.cross_val_score(t, X, y, cv=5 if len(y) <= 20_000 else m.ShuffleSplit(1, test_size=0.2))",
    "predict": READ + "f.to_csv(sys.stdout, index=False)",
    "audit": READ + "print(f['income'].duplicated().sum())",
}


def loans(rows):
    """Five columns of numbers and two of categories, and labels from three rules with 2% noise."""
    random = np.random.default_rng(0)
    f = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            "income": random.lognormal(10, 1, rows).round(2),
            "score": random.normal(size=rows),
            "debt": random.random(rows).round(4),
            "visits": random.poisson(3, rows),
            "region": random.choice(["centre", "east", "north", "south", "west"], rows),
            "plan": random.choice(["basic", "plus", "premium"], rows),
        }
    )
    refuse = (f.age < 30) & (f.debt > 0.6) | (f.region == "east") & (f.score < -0.5)
    offer = (f.plan == "premium") & (f.income > 30_000) & (f.visits > 2)
    return f.assign(
        outcome=np.select(
            [random.random(rows) < 0.02, refuse, offer], ["accept", "refuse", "offer"], "accept"
        )
    )


def events(rows):
    """Times, IDs that never repeat, and numbers with gaps."""
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "at": np.datetime64("2024-01-01T00:00:00") + random.integers(0, 10**8, rows),
            "id": [f"e-{number}" for number in random.permutation(rows)],
            "wait": np.where(random.random(rows) < 0.1, np.nan, random.exponential(50, rows).round(3)),
            "failed": random.random(rows) < 0.1,
        }
    )


def read_all(path):
    table = read_table(path)
    return table.cells(dict.fromkeys(table.names))


def readers(folder, rows):
    """For each kind of file: its name, its path, and how pandas and polars read it when told its form."""
    path = folder / "table.csv"
    loans(rows).to_csv(path, index=False)
    yield "loans, CSV", path, pd.read_csv, pl.read_csv
    loans(rows).to_csv(path, index=False, sep=";", decimal=",")
    yield (
        "loans, CSV with decimal commas",
        path,
        partial(pd.read_csv, sep=";", decimal=","),
        partial(pl.read_csv, separator=";", decimal_comma=True),
    )
    events(rows).to_csv(path, index=False)
    yield (
        "events, CSV",
        path,
        partial(pd.read_csv, parse_dates=["at"]),
        partial(pl.read_csv, try_parse_dates=True),
    )
    loans(rows).to_parquet(path := folder / "table.parquet")
    yield "loans, Parquet", path, pd.read_parquet, pl.read_parquet


def reading(folder, options):
    def lines():
        for rows in options.rows:
            for name, path, *peers in readers(folder, rows):
                jobs = {str(at): partial(read, path) for at, read in enumerate([read_all, *peers])}
                own, *others = median_seconds(jobs, options.repeats).values()
                yield name, f"{rows:,}", duration(own), *(speed_up(other, own) for other in others)

    print_table(["File", "Rows", "aether", "Speed-up on pandas", "Speed-up on polars"], lines())


def process_seconds(*words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *words], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def commands(folder, options):
    def lines():
        for rows in options.rows:
            for kind in ("csv", "parquet"):
                path, rules = folder / f"loans.{kind}", folder / "rules.json"
                getattr(loans(rows), f"to_{kind}")(path, index=False)
                arguments = {
                    "learn": [path, "--out", rules],
                    "predict": [rules, path],
                    "audit": [path, "--answers", "income"],
                }
                # The first run of a small file may have to compile.
                repeats = range(options.repeats if rows < 100_000 else 1)
                for name, words in arguments.items():
                    own = min(process_seconds("-m", "aether", name, *words) for _ in repeats)
                    peer = min(process_seconds("-c", PEERS[name], path) for _ in repeats)
                    yield f"`aether {name}`", path.name, f"{rows:,}", duration(own), speed_up(peer, own)

    print_table(["Command", "File", "Rows", "aether", "Speed-up on the script"], lines())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["reading", "commands"])
    parser.add_argument("--rows", nargs="+", type=int, default=[1_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"reading": reading, "commands": commands}[options.part](Path(folder), options)


if __name__ == "__main__":
    main()
