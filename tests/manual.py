"""A page of the manual as a doctest.

A `pycon` block is a Python session. In a `console` block each `$` line runs in a shell, in the same folder;
`$ cat NAME` of a file that is not there yet makes it, with the lines that follow. An `sh` block only shows
how commands are spelt.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^(?P<indent> *)```(?P<kind>\w*)\n(?P<body>.*?)^ *```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (?P<line>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE)


def shell(line, shown):
    match line.split():
        case ["cat", name] if not Path(name).exists():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(shown, "utf-8")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run = subprocess.run(
        ["sh", "-c", line],
        env=os.environ | {"PATH": path, "COLUMNS": "80", "PYTHONUNBUFFERED": "1", "LC_ALL": "C.UTF-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    print(run.stdout, end="")


def _commands(body):
    for command in COMMAND.finditer(body):
        line, output = command["line"], command["output"]
        yield doctest.Example(
            f"shell({line!r}, {output!r})", output, lineno=body.count("\n", 0, command.start())
        )


def as_doctest(page, name):
    examples = []
    for block in BLOCK.finditer(page):
        if block["kind"] == "pycon":
            found = doctest.DocTestParser().get_examples(block["body"])
        elif block["kind"] == "console":
            found = list(_commands(block["body"]))
        else:
            assert not re.search(r"^ *(>>>|\$) ", block["body"], re.MULTILINE), (
                f"an example in {name} is outside ```pycon and ```console"
            )
            continue
        for example in found:
            example.lineno += page.count("\n", 0, block.start("body"))
        examples += found
    return doctest.DocTest(examples, {"__name__": "__main__", "shell": shell}, name, name, 0, page)


def spelt_commands(page):
    """The arguments of each `aether` command that a page shows but does not run."""
    for block in BLOCK.finditer(page):
        if block["kind"] in ("", "sh"):
            for line in block["body"].replace("\\\n", " ").splitlines():
                if line.startswith("aether "):
                    yield shlex.split(re.split(r" [>|] ", line)[0], comments=True)[1:]
