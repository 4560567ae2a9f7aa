"""`aether learn` on JUnit reports: rules for each test that both passed and failed."""

from pathlib import Path

import click
from click.core import ParameterSource

from aether._cli.models import model_json
from aether._cli.output import note, print_json, say
from aether._errors import InputError
from aether._suites.junit import read_results, reports_at
from aether._suites.results import findings, report
from aether._words import counted

_APPLICABLE = ("file", "out", "as_json")


def holds_reports(file: str) -> bool:
    """A folder of Parquet parts may have some XML beside them."""
    path = Path(file)
    return bool(reports_at(path)) and not (path.is_dir() and any(path.rglob("*.parquet")))


def explain_reports(file: str, out: str | None, as_json: bool) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        is_given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if is_given and option.name not in _APPLICABLE:
            raise InputError(f"{option.opts[0]} is for a table, and {file} holds test results; leave it out")
    results = read_results(Path(file))
    found = findings(results)
    if out:
        explained = [finding.rules for finding in found if finding.rules]
        if len(explained) != 1:
            raise InputError(f"--out saves the rules of one test, and {len(explained):,} tests have rules")
        explained[0].save(out)
    failed = sum(result.failed for result in results)
    unmixed = len({result.test for result in results if result.failed}) - len(found)
    if as_json:
        tests = [
            {"test": each.test, "failures": each.failures, "runs": each.runs}
            | (model_json(each.rules) if each.rules else {"rules": None})
            for each in found
        ]
        print_json({"runs": len(results), "failures": failed, "tests": tests})
    else:
        say("\n".join([f"{failed:,} of {counted(len(results), 'run')} failed.", *report(found)]))
        if unmixed:
            say(f"{counted(unmixed, 'test')} failed in every run.")
    if out:
        note(f"saved the rules to {out}")
