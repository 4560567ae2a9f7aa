"""Hold floors and repairs against the truth: `python -m benchmarks.matchings floors|repairs FOLDER`.

For `floors`, a CSV file with the columns `entity` and `truth` holds answers in its others.
"""

import argparse
import csv
import gzip
from pathlib import Path

import numpy as np

from aether import Ratio, audit, audit_links, resolve
from aether._auditing.folding import fold
from benchmarks.reporting import print_table


def columns_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def checked_floor(answers, truth):
    """The error floor and the true number of errors, once every floor is seen to hold."""
    result = audit(answers, truth)
    pairs = enumerate(zip(answers, truth, strict=True))
    wrong = {row for row, (answer, right) in pairs if answer.strip() and fold(answer) != fold(right)}
    caught = len(wrong.intersection(result.flagged.tolist()))
    assert result.error_floor <= caught
    assert result.precision_floor <= Ratio(caught, len(result.flagged))
    assert result.recall_floor <= Ratio(caught, len(wrong))
    return result.error_floor, len(wrong)


def floors(folder):
    rows = []
    for path in sorted(folder.glob("*.csv")):
        table = columns_of(path)
        if {"entity", "truth"} <= table.keys():
            names = [name for name in table if name not in ("entity", "truth") and "score" not in name]
            counts = [checked_floor(table[name], table["truth"]) for name in names]
            counts.sort(key=lambda pair: pair[0] / pair[1])
            ends = (f"{floor:,} of {wrong:,}" for floor, wrong in (counts[-1], counts[0]))
            rows.append([f"`{path.name}`", f"{len(table['truth']):,}", len(names), *ends])
    print_table(["File", "Rows", "Columns", "Errors proved: the closest column", "the furthest"], rows)


def repairs(folder):
    left, right, scores, truth = columns_of(folder / "febrl4_links.csv").values()
    is_false, kept = np.array(truth) == "False", resolve(left, right, list(map(float, scores))).kept
    proved = f"{is_false.sum():,} false, of which an audit proves {audit_links(left, right).error_floor:,}"
    links = [
        "FEBRL 4",
        f"{len(left):,} links: {proved}",
        f"{len(kept):,} links: {is_false[kept].sum():,} false",
    ]

    left, right, scores = columns_of(folder / "hpo_candidates.csv.gz").values()
    scores = list(map(float, scores))
    best = {a: b for _, a, b in sorted(zip(scores, left, right, strict=True))}
    result = resolve(left, right, scores)
    is_right = np.array([a == b for a, b in result.pairs])
    before = f"{len(best):,} best candidates: {sum(a == b for a, b in best.items()):,} right"
    terms = ["HPO", before, f"{len(is_right):,} pairs: {is_right.sum():,} right"]
    print_table(["Matching", "Before", "After `resolve`"], [links, terms])

    quarters = np.array_split(is_right[np.argsort(result.margins)], 4)
    header = ["HPO pairs by margin", "narrowest quarter", "second", "third", "widest"]
    print_table(header, [["right", *(f"{each.mean():.0%}" for each in quarters)]])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (floors, repairs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    parts[options.part](options.folder)
