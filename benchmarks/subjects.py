"""`discover` beside Avicenna on four faulty programs, each given only its grammar and its example inputs.

    python benchmarks/subjects.py SUBJECTS peer.json --peer   # in Avicenna's environment
    python benchmarks/subjects.py SUBJECTS peer.json

SUBJECTS is a folder with `debugging_benchmark` and `debugging_framework`, from Martin Eberlein's
debugging-benchmark. Avicenna pins an old z3, so it runs first, in an environment of its own, and leaves its
results in a file. So do the inputs that judge both tools, which come from the subjects' own grammar fuzzer.
An input fails unless the subject's oracle says that it passes. `discover` gets half of Avicenna's calls.
"""

import argparse
import importlib
import json
import random
import signal
import sys
import time
from pathlib import Path
from statistics import median
from unittest.mock import MagicMock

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

    random.seed(seed)
    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    start = time.process_time()
    try:
        formula = Avicenna(program.grammar, oracle, program.get_initial_inputs()).explain()[0]
    except (Exception, SystemExit) as error:
        return {"calls": len(calls), "seconds": time.process_time() - start, "rules": f"none: {error!r}"}
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    result = {"calls": len(calls), "seconds": time.process_time() - start, "rules": str(formula)}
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


def run_peer(names, seeds, path):
    from debugging_framework.fuzzingbook.fuzzer import GrammarFuzzer

    mend_avicenna()
    results = json.loads(path.read_text()) if path.exists() else {}
    for name in names:
        program, fails = subject(name)
        random.seed(0)
        fuzzer = GrammarFuzzer(program.grammar)
        inputs = [fuzzer.fuzz() for _ in range(JUDGED)]
        results[name] = {"inputs": inputs, "runs": []}
        for seed in seeds:
            results[name]["runs"].append(avicenna_run(program, fails, inputs, seed))
            report(name, "Avicenna", results[name]["runs"][-1:])
            path.write_text(json.dumps(results))


def aether_run(program, fails, inputs, seed, budget):
    from aether import discover
    from aether import domains as d

    start = time.process_time()
    found = discover(
        fails, d.Grammar(program.grammar), budget, seed=seed, examples=program.get_initial_inputs()
    )
    result = {"calls": found.queries, "seconds": time.process_time() - start}
    said = found.certificate.predict(inputs)
    return (
        result
        | scores(said, list(map(fails, inputs)))
        | {"rules": "; ".join(map(str, found.certificate.rules))}
    )


def run_both(names, seeds, path):
    for module in ("dill", "isla", "isla.derivation_tree", "isla.parser"):  # which the oracles do not use
        sys.modules[module] = MagicMock()
    results = json.loads(path.read_text())
    aether_run(*subject(names[0]), results[names[0]]["inputs"][:200], 0, 30)  # loads the compiled kernels
    for name in names:
        theirs = results[name]["runs"]
        budget = int(median(run["calls"] for run in theirs)) // 2
        report(name, "Avicenna", theirs)
        report(
            name,
            "aether",
            [aether_run(*subject(name), results[name]["inputs"], seed, budget) for seed in seeds],
        )


def report(name, tool, runs):
    """Medians, in which a run that gave no rule counts as zero."""
    middle = {
        key: median(run.get(key, 0) for run in runs) for key in ("precision", "recall", "calls", "seconds")
    }
    print(
        "| {} | {} | {precision:.1%} | {recall:.1%} | {calls:.0f} | {seconds:.1f} s |".format(
            name, tool, **middle
        )
    )
    for run in runs:
        print(f"    {run.get('precision', 0):.3f} {run.get('recall', 0):.3f} {run['rules']}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    sys.path.insert(0, str(options.subjects))
    sys.dont_write_bytecode = True
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    (run_peer if options.peer else run_both)(options.only, seeds, options.results)
