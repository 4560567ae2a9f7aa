"""`discover` and `compare` on real programs, with default options.

    python benchmarks/programs.py gcc sort
    python benchmarks/programs.py cedar packaging --releases OLD_FOLDER NEW_FOLDER
    python benchmarks/programs.py jobs calls flaky kill growth

Each folder of `--releases` is the `--target` of a `pip install` of `packaging`; `cedar` needs `cedarpy`.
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
from functools import cache
from pathlib import Path

from discover import Fault, Settings, settled_after

from aether import Command, compare, discover, load_observations
from aether import domains as d
from aether.domains._base import encode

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


def options_of(arguments, budget, seed):
    """Errors on 500 fresh command lines, beside those of a decision tree on as many random calls."""
    from sklearn.tree import DecisionTreeClassifier

    command = Command(arguments)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("t.c").write_text("int main(void) { return 0; }\n")
        found = discover(command, budget=budget, seed=seed)
        run = cache(command)
        fresh, drawn = (command.domain.sample(n, seed=10**6 + seed + n) for n in (500, budget))
        truth, labels = list(map(run, fresh)), list(map(run, drawn))
    tree = DecisionTreeClassifier(random_state=0).fit(encode(command.domain, drawn).codes.T, labels)
    guessed = tree.predict(encode(command.domain, fresh).codes.T)
    rules = found.certificate
    print(*(line for line in str(found).splitlines() if not line.startswith(" ")), sep="\n")
    print(
        f"{arguments[0]}, {len(command.domain.names)} options, {500 - truth.count('passes')} of 500 fail: "
        f"{len(rules.rules)} rules, {rules.condition_count} conditions, "
        f"{sum(a != b for a, b in zip(rules.predict(fresh), truth, strict=True))} errors; "
        f"a tree has {tree.tree_.node_count // 2} splits, {(guessed != truth).sum()} errors"
    )


def difference(name, old, new, domain, seeds, judged=60_000):
    """Explained means that the rules miss under 5 % of the difference, and add under 5 % to it."""
    inputs = domain.sample(judged, seed=10**6)
    differs = [old(x) != new(x) for x in inputs]
    cases, scores = [x for x, yes in zip(inputs, differs, strict=True) if yes], []
    for seed in seeds:
        found = compare(old, new, domain, examples=[random.Random(seed).choice(cases)], seed=seed)
        said = [label != "same" for label in found.certificate.predict(inputs)]
        both = sum(a and b for a, b in zip(said, differs, strict=True))
        scores.append((both / len(cases), both / max(sum(said), 1)))
        print(
            seed, "recall {:.2f}, precision {:.2f}".format(*scores[-1]), *found.certificate.rules, sep="\n  "
        )
    print(
        f"{name}: the difference covers {len(cases) / judged:.2%}; explained on "
        f"{sum(min(score) >= 0.95 for score in scores)} of {len(scores)} seeds, "
        f"without an error on {sum(min(score) == 1 for score in scores)}"
    )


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

    difference("packaging", *(contains(release(folder)) for folder in folders), domain, seeds)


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

    difference("cedar", decides(OLD_POLICY), decides(NEW_POLICY), domain, seeds)


def jobs(seeds):
    """The time for a budget of sleeping calls, and the calls until the rules of a planted fault are exact."""
    task, seconds = Fault(seeds[0]), {}
    for count in (1, 8):
        start = time.perf_counter()
        rules = task.rules
        discover(
            lambda x, rules=rules: (
                time.sleep(0.2) or any(all(lo <= x[at] <= hi for at, lo, hi in r) for r in rules)
            ),
            Settings,
            jobs=count,
        )
        seconds[count] = time.perf_counter() - start
    print(f"500 calls: {seconds[1]:.1f} s, with 8 jobs {seconds[8]:.1f} s: {seconds[1] / seconds[8]:.1f}x")


def calls_with_jobs(seeds):
    needed = {None: [], 8: []}
    for seed in seeds:
        task = Fault(seed)
        for count, calls in needed.items():
            history = {}
            found = discover(
                lambda x, rules=task.rules: any(all(lo <= x[at] <= hi for at, lo, hi in r) for r in rules),
                Settings,
                seed=seed,
                jobs=count,
                watch=lambda state, history=history: history.update({state.queries - 1: state.certificate}),
            )
            calls.append(settled_after(history | {found.queries: found.certificate}, task.is_exact) or 500)
    one, eight = needed.values()
    print(f"calls until exact: {one} with one job, {eight} with 8")
    print(
        f"in all {sum(eight) / sum(one):.2f}x; medians {statistics.median(one)}, {statistics.median(eight)}"
    )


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
    print(f"5 % of calls fail at random: the fault is recovered exactly on {exact} of {len(seeds)} seeds")
    print("errors:", *(f"{error:.2%}" for error in errors))


def kill(seeds):
    """Each run logs itself as its last act. One that is logged but not saved was under way at the kill."""
    behind = []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            line = ["sh", "-c", "sleep 0.02; echo $0 >> log; [ $0 -lt 700 ]", "{0..99999}"]
            program = [
                sys.executable,
                "-m",
                "aether",
                "discover",
                "--jobs=4",
                "--save=calls.jsonl",
                "--",
                *line,
            ]
            with subprocess.Popen(program, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                moment = random.Random(seed).randrange(5, 150)
                while not Path("log").exists() or len(Path("log").read_text().split()) < moment:
                    time.sleep(0.007)
                process.kill()
            time.sleep(0.3)
            saved = {x[0] for x, _ in load_observations("calls.jsonl")}
            behind.append(len(set(map(json.loads, Path("log").read_text().split())) - saved))
    print(f"killed with 4 jobs at random moments; runs that the journal lacks: {behind}")


def growth(seeds):
    pair = d.Record(a=d.Integers(0, 999), b=d.Integers(0, 999))
    functions = {
        "a circle": lambda x: (x.a - 450) ** 2 + (x.b - 520) ** 2 < 330**2,
        "a hash": lambda x: zlib.crc32(repr(x).encode()) % 2,
    }
    discover(functions["a circle"], pair, 50)
    for name, function in functions.items():
        seconds = []
        for budget in (200, 2000):
            start = time.process_time()
            discover(function, pair, budget, seed=seeds[0])
            seconds.append(time.process_time() - start)
        print(
            f"{name}: 200 calls take {seconds[0]:.1f} s, and 2,000 take {seconds[1] / seconds[0]:.1f}x that"
        )


def main():
    tasks = {
        "gcc": lambda seeds: options_of(GCC, 400, seeds[0]),
        "sort": lambda seeds: options_of(SORT, 1000, seeds[0]),
        "packaging": lambda seeds: packaging(options.releases, seeds),
        "cedar": cedar,
        "jobs": jobs,
        "calls": calls_with_jobs,
        "flaky": flaky,
        "kill": kill,
        "growth": growth,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", nargs="+", choices=tasks)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--releases", nargs=2, metavar="FOLDER")
    options = parser.parse_args()
    for name in options.tasks:
        tasks[name](range(options.first_seed, options.first_seed + options.seeds))


if __name__ == "__main__":
    main()
