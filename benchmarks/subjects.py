"""`discover` beside Avicenna on four faulty programs, each given only its grammar and its example inputs.

    python -m benchmarks.subjects SUBJECTS PEER_PYTHON

SUBJECTS is a folder with `debugging_benchmark` and `debugging_framework`, from Martin Eberlein's
debugging-benchmark. Avicenna pins an old z3, so it runs in an environment of its own, whose interpreter is
PEER_PYTHON. The inputs that judge both tools come from there too, out of the subjects' own grammar fuzzer.
An input fails unless the subject's oracle says that it passes. `discover` gets half of Avicenna's calls.
"""

import argparse
import importlib
import json
import random
import signal
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import MagicMock

from benchmarks.reporting import duration, print_table, timed

NAMES = ("calculator", "middle", "markup", "expression")
JUDGED = 500
PATIENCE = 120  # CPU seconds for one run of Avicenna


def subject(name):
    module = importlib.import_module(f"debugging_benchmark.{name}.{name}")
    program = getattr(module, f"{name.title()}BenchmarkRepository")().build()[0]
    return program, lambda text: program.oracle(str(text))[0].name != "PASSING"


def scores(said, truth):
    hits = sum(a and b for a, b in zip(said, truth, strict=True))
    return {"precision": hits / max(sum(said), 1), "recall": hits / sum(truth)}


def give_up(*_):
    raise SystemExit  # Avicenna catches every Exception


def avicenna_run(program, fails, inputs, seed):
    from avicenna import Avicenna
    from avicenna.oracle import OracleResult
    from isla.derivation_tree import DerivationTree
    from isla.evaluator import evaluate
    from isla.parser import EarleyParser

    calls = []

    def oracle(text):
        calls.append(text)
        return OracleResult.BUG if fails(text) else OracleResult.NO_BUG

    def explain():
        signal.signal(signal.SIGPROF, give_up)
        signal.setitimer(signal.ITIMER_PROF, PATIENCE)
        try:
            return Avicenna(program.grammar, oracle, program.get_initial_inputs()).explain()[0]
        except (Exception, SystemExit) as error:
            print(f"Avicenna gave no rule: {error!r}", file=sys.stderr)
            return None
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    random.seed(seed)
    formula, seconds = timed(explain)
    result = {"calls": len(calls), "seconds": seconds}
    if formula is None:
        return result
    parser = EarleyParser(program.grammar)
    trees = (DerivationTree.from_parse_tree(next(parser.parse(text))) for text in inputs)
    said = [evaluate(formula, tree, program.grammar).is_true() for tree in trees]
    return result | scores(said, list(map(fails, inputs)))


def mend_avicenna():
    """Today's SHAP gives the values of one class and not two, and LightGBM refuses some of its names."""
    from avicenna.feature_extractor import SHAPRelevanceLearner
    from lightgbm import LGBMClassifier

    def without_names(self, rows, labels, fit=LGBMClassifier.fit):
        return fit(self, rows.to_numpy(float), labels)

    def both_classes(classifier, rows, given=SHAPRelevanceLearner.get_shap_values):
        values = given(classifier, rows)
        return values if isinstance(values, list) else [-values, values]

    LGBMClassifier.fit = without_names
    SHAPRelevanceLearner.get_shap_values = staticmethod(both_classes)


def run_peer(name, seeds, path):
    from debugging_framework.fuzzingbook.fuzzer import GrammarFuzzer

    mend_avicenna()
    program, fails = subject(name)
    random.seed(0)
    fuzzer = GrammarFuzzer(program.grammar)
    inputs = [fuzzer.fuzz() for _ in range(JUDGED)]
    runs = [avicenna_run(program, fails, inputs, seed) for seed in seeds]
    path.write_text(json.dumps({"inputs": inputs, "runs": runs}))


def aether_run(program, fails, inputs, seed, budget):
    from aether import discover
    from aether import domains as d

    domain, examples = d.Grammar(program.grammar), program.get_initial_inputs()
    found, seconds = timed(partial(discover, fails, domain, budget, seed=seed, examples=examples))
    print(found, file=sys.stderr)
    said = found.certificate.predict(inputs)
    return {"calls": found.queries, "seconds": seconds} | scores(said, list(map(fails, inputs)))


def row(name, tool, runs):
    """Medians, and the range of those that are shares. A run that gave no rule has neither."""

    def shares(key):
        values = [run[key] for run in runs if key in run]
        return f"{median(values):.0%} ({min(values):.0%} to {max(values):.0%})" if values else "no rule"

    calls, seconds = (median(run[key] for run in runs) for key in ("calls", "seconds"))
    return name, tool, len(runs), shares("precision"), shares("recall"), f"{calls:.0f}", duration(seconds)


def rows(name, options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "peer.json")
        command = [options.peer, "-B", "-m", __spec__.name, *sys.argv[1:], "--only", name, "--into", path]
        subprocess.run(command, stdout=sys.stderr, check=True)
        peer = json.loads(path.read_text())
    yield row(name, "Avicenna", peer["runs"])
    budget = int(median(run["calls"] for run in peer["runs"])) // 2
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    yield row(name, "aether", [aether_run(*subject(name), peer["inputs"], seed, budget) for seed in seeds])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", type=Path)
    parser.add_argument("peer", help="a Python that has Avicenna")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--seeds", type=int, default=9)
    parser.add_argument("--peer-seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--into", type=Path, help="run only Avicenna, and leave its results in this file")
    options = parser.parse_args()
    sys.path.insert(0, str(options.subjects))
    sys.dont_write_bytecode = True
    if options.into:
        run_peer(
            options.only[0], range(options.first_seed, options.first_seed + options.peer_seeds), options.into
        )
    else:
        for module in ("dill", "isla", "isla.derivation_tree", "isla.parser"):  # which the oracles do not use
            sys.modules[module] = MagicMock()
        header = ["Subject", "Tool", "Runs", "Precision", "Recall", "Calls", "Time"]
        print_table(header, (each for name in options.only for each in rows(name, options)))
