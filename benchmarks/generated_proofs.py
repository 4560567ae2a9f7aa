"""Hold proofs of generated functions against enumeration: `python -m benchmarks.generated_proofs COUNT`."""

import argparse
from collections import Counter

from benchmarks.reporting import print_table
from proofs.generated_functions import trial

ENDS = {
    "proved": "proved, and confirmed on every input",
    "refuted": "refuted by real calls, as they keep state",
    "unproved": "unproved",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1000, help="of the first function")
    options = parser.parse_args()
    ends = Counter(trial(options.seed + at).split()[0].strip(",:") for at in range(options.count))
    print_table(["Functions", "End"], ((f"{ends[end]:,}", words) for end, words in ENDS.items()))
