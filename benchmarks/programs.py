"""`discover` and `compare` on real programs, with default options.

    python -m benchmarks.programs options|differences|jobs|calls|flaky|kill|growth [--releases OLD NEW]

Each folder of `--releases` is the `--target` of a `pip install` of `packaging`. That task needs `cedarpy`.
"""

import argparse
import contextlib
import importlib.util
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from functools import cache, partial
from pathlib import Path

import numpy as np

from aether import Command, compare, discover, load_observations
from aether import domains as d
from aether.domains._base import encode
from benchmarks.discover import Fault, Settings, settled_after
from benchmarks.reporting import duration, print_table, speed_up, timed

GCC = [
    *("gcc", "t.c", "-o", "/dev/null", "-std={c89,c99,c11}", "-O{0..3}"),
    *(f"[-{option}]" for option in ("Wall", "Werror", "pedantic", "g", "static", "shared", "fPIC", "flto")),
    *(f"[-fsanitize={kind}]" for kind in ("address", "thread", "undefined")),
    *("[-fopenmp]", "[-pg]", "[-fomit-frame-pointer]"),
]
SORT = [
    "sort",
    *(f"[-{option}]" for option in "bdfgiMhnRrVcCmsuz"),
    "[--debug]",
    "[-o /dev/null]",
    "/dev/null",
]


def options_of(arguments, budget, judged, seed):
    """Errors on fresh command lines, beside those of a decision tree on as many random calls."""
    from sklearn.tree import DecisionTreeClassifier

    command = Command(arguments)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("t.c").write_text("int main(void) { return 0; }\n")
        rules = discover(command, budget=budget, seed=seed).certificate
        run = cache(command)
        fresh, drawn = (command.domain.sample(n, seed=10**6 + seed + n) for n in (judged, budget))
        truth, labels = np.array(list(map(run, fresh))), list(map(run, drawn))
    tree = DecisionTreeClassifier(random_state=0).fit(encode(command.domain, drawn).codes.T, labels)
    passes = truth == "passes"
    for learner, size, said in (
        (
            "`discover`",
            f"{len(rules.rules)} rules of {rules.condition_count} conditions",
            rules.predict(fresh),
        ),
        ("tree", f"{tree.tree_.node_count // 2} splits", tree.predict(encode(command.domain, fresh).codes.T)),
    ):
        errors = (f"{(said != truth)[part].sum()} of {part.sum():,}" for part in (~passes, passes))
        yield f"`{arguments[0]}`, {len(command.domain.names)} options", f"{budget:,}", learner, size, *errors


def conflicts(seeds):
    print_table(
        ["Program", "Calls", "Learner", "Size", "Wrong on failing lines", "Wrong on passing lines"],
        [*options_of(GCC, 400, 500, seeds[0]), *options_of(SORT, 1000, 10_000, seeds[0])],
    )


def difference(name, old, new, domain, seeds, judged=60_000):
    inputs = domain.sample(judged, seed=10**6)
    differs = [old(x) != new(x) for x in inputs]
    cases, exact = [x for x, yes in zip(inputs, differs, strict=True) if yes], []
    for seed in seeds:
        rules = compare(old, new, domain, examples=[random.Random(seed).choice(cases)], seed=seed).certificate
        if [label != "same" for label in rules.predict(inputs)] == differs:
            exact.append(rules.condition_count)
    conditions = statistics.median_low(exact) if exact else ""
    return name, f"{len(cases) / judged:.2%}", f"{len(exact)} of {len(seeds)}", conditions


def release(folder):
    """The module `specifiers` of the `packaging` in a folder, under a name of its own."""
    name, source = f"packaging_{zlib.crc32(folder.encode())}", Path(folder, "packaging", "__init__.py")
    spec = importlib.util.spec_from_file_location(name, source)
    sys.modules[name] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"{name}.specifiers")


def packaging(folders, seeds):
    endings = d.Nominal(["", ".1", "rc1", ".post1"])
    domain = d.Record(
        operator=d.Nominal(["==", "!=", "<", "<=", ">", ">=", "~="]),
        bound=d.Integers(0, 30),
        bound_ending=endings,
        version=d.Integers(0, 30),
        ending=endings,
        prereleases=d.Nominal(["default", "yes", "no"]),
    )

    def contains(module):
        flags = {"default": None, "yes": True, "no": False}
        return lambda x: module.Specifier(f"{x.operator}1.{x.bound}{x.bound_ending}").contains(
            f"1.{x.version}{x.ending}", prereleases=flags[x.prereleases]
        )

    return difference(
        "`Specifier.contains` in `packaging`",
        *(contains(release(folder)) for folder in folders),
        domain,
        seeds,
    )


OLD_POLICY = """
permit (principal, action, resource) when { context.role == "admin" };
permit (principal, action == Action::"read", resource) when { context.clearance >= context.secrecy };
permit (principal, action in [Action::"edit", Action::"export"], resource)
when { context.team == context.owning_team && context.clearance >= context.secrecy };
forbid (principal, action == Action::"delete", resource) unless { context.mfa };
"""
NEW_POLICY = f"""{OLD_POLICY}
forbid (principal, action == Action::"export", resource)
when {{ context.role == "contractor" && !context.mfa }};
"""


def cedar(seeds):
    import cedarpy

    teams = d.Nominal(["sales", "legal", "support", "research", "finance", "design"])
    domain = d.Record(
        action=d.Nominal(["read", "edit", "export", "delete"]),
        role=d.Nominal(["admin", "staff", "contractor", "guest"]),
        team=teams,
        owning_team=teams,
        clearance=d.Integers(0, 9),
        secrecy=d.Integers(0, 9),
        mfa=d.of(bool),
        hour=d.Integers(0, 23),
    )

    def decides(text):
        policies = cedarpy.PolicySet.from_str(text)

        def decide(x):
            request = {"principal": 'User::"u"', "action": f'Action::"{x.action}"', "resource": 'File::"f"'}
            return cedarpy.is_authorized(request | {"context": x._asdict()}, policies, []).decision.name

        return decide

    return difference("a Cedar policy", decides(OLD_POLICY), decides(NEW_POLICY), domain, seeds)


def differences(folders, seeds):
    header = ["Pair", "Inputs that differ", "Seeds with no error", "Their median conditions"]
    print_table(header, [packaging(folders, seeds), cedar(seeds)])


def planted(task, sleep=0.0):
    """The fault as a function that is light to send to a worker."""
    rules = task.rules
    return lambda x: time.sleep(sleep) or any(all(lo <= x[at] <= hi for at, lo, hi in r) for r in rules)


def jobs(seeds):
    def elapsed(count):
        start = time.perf_counter()
        discover(planted(Fault(seeds[0]), sleep=0.2), Settings, jobs=count)
        return time.perf_counter() - start

    one, eight = elapsed(1), elapsed(8)
    print_table(
        ["One job", "Eight jobs", "Speed-up"], [[duration(one), duration(eight), speed_up(one, eight)]]
    )


def calls_with_jobs(seeds):
    def needed(count, seed):
        task, history = Fault(seed), {}
        found = discover(
            planted(task),
            Settings,
            seed=seed,
            jobs=count,
            watch=lambda state: history.update({state.queries - 1: state.certificate}),
        )
        return settled_after(history | {found.queries: found.certificate}, task.is_exact) or found.queries

    calls = {count: [needed(count, seed) for seed in seeds] for count in (1, 8)}
    rows = ([count, f"{statistics.median(each):.0f}", f"{sum(each):,}"] for count, each in calls.items())
    print_table(["Jobs", "Median calls until exact", "Over all seeds"], rows)


def flaky(seeds):
    inputs, exact, errors = Settings.sample(20_000, seed=10**6), 0, []
    for seed in seeds:
        task, chance = Fault(seed), random.Random(seed)
        rules = discover(
            lambda x, t=task, c=chance: t.function(x) or c.random() < 0.05, Settings, seed=seed
        ).certificate
        exact += task.is_exact(rules)
        errors.append(
            statistics.mean(task.function(x) != y for x, y in zip(inputs, rules.predict(inputs), strict=True))
        )
    print_table(["Recovered exactly", "Worst error"], [[f"{exact} of {len(seeds)}", f"{max(errors):.2%}"]])


def kill(seeds):
    """Each run logs itself as its last act. One that is logged but not saved was under way at the kill."""
    behind = []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            line = ["sh", "-c", "sleep 0.02; echo $0 >> log; [ $0 -lt 700 ]", "{0..99999}"]
            options = ["--jobs=4", "--save=calls.jsonl"]
            program = [sys.executable, "-m", "aether", "discover", *options, "--", *line]
            with subprocess.Popen(program, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                moment = random.Random(seed).randrange(5, 150)
                while not Path("log").exists() or len(Path("log").read_text().split()) < moment:
                    time.sleep(0.007)
                process.kill()
            time.sleep(0.3)
            saved = {x[0] for x, _ in load_observations("calls.jsonl")}
            behind.append(len(set(map(json.loads, Path("log").read_text().split())) - saved))
    print_table(["Kills", "Most calls lost in one"], [[len(behind), max(behind)]])


def growth(seeds):
    pair = d.Record(a=d.Integers(0, 999), b=d.Integers(0, 999))
    functions = {
        "a circle": lambda x: (x.a - 450) ** 2 + (x.b - 520) ** 2 < 330**2,
        "a hash": lambda x: zlib.crc32(repr(x).encode()) % 2,
    }
    discover(functions["a circle"], pair, 50)

    def row(name):
        runs = (partial(discover, functions[name], pair, budget, seed=seeds[0]) for budget in (200, 2000))
        return name, *(duration(timed(run)[1]) for run in runs)

    print_table(["Processor time", "200 calls", "2,000 calls"], map(row, functions))


def main():
    tasks = {
        "options": conflicts,
        "differences": lambda seeds: differences(options.releases, seeds),
        "jobs": jobs,
        "calls": calls_with_jobs,
        "flaky": flaky,
        "kill": kill,
        "growth": growth,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--releases", nargs=2, metavar="FOLDER")
    options = parser.parse_args()
    tasks[options.task](range(options.first_seed, options.first_seed + options.seeds))


if __name__ == "__main__":
    main()
