"""A command line with parts that vary, as a function from its options to how it ends."""

from __future__ import annotations

import json
import os
import re
import reprlib
import shlex
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from aether._errors import InputError
from aether._isolation import check_timeout
from aether._programs.running import Run, run
from aether._programs.templates import ArgumentTemplate, VariedPart
from aether.domains._base import Domain
from aether.domains._records import Record

DEFAULT_TIMEOUT = 60.0

_FILE_STEM = "aether-input"
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def _arguments(given: Sequence[str | os.PathLike[str]]) -> tuple[str, ...]:
    is_list = isinstance(given, Sequence) and not isinstance(given, str) and len(given) > 0
    if not is_list or not all(isinstance(each, str | os.PathLike) for each in given):
        raise InputError(
            f"the command is {reprlib.repr(given)}; no shell is involved, so give a list of texts, "
            "such as ['gcc', 't.c', '[-Wall]']"
        )
    return tuple(os.fspath(each) for each in given)


def _variables(given: Mapping[str, str] | Sequence[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    pairs = tuple(dict(given).items())
    for name, value in pairs:
        if not (isinstance(name, str) and _VARIABLE.fullmatch(name) and isinstance(value, str)):
            raise InputError(f"env holds {name!r}: {value!r}; give a variable's name and a text")
    return pairs


@attrs.frozen
class _Invocation:
    arguments: list[str]
    environment: dict[str, str | None]
    stdin: bytes | None
    file: bytes | None


@attrs.frozen
class Command:
    """A program with arguments that vary. Call it with a value of its `domain`, or give it to `discover`.

    `[-Wall]` may be left out, `-std={c89,c99}` takes one of its choices, and `-O{0..3}` one of its numbers.

    >>> compare = Command(["test", "{1..9}", "{-lt,-gt}", "5"])
    >>> compare.domain.count, compare((3, "-lt")), compare((3, "-gt")), compare.line((3, "-gt"))
    (18, 'passes', 'exit 1', 'test 3 -gt 5')

    The values of `env` vary in the same way. `stdin` and `file` take a domain of texts, or one text, and
    `{file}` in an argument stands for the file's path. A run is labelled `passes`, `exit 2`,
    `crashes (SIGSEGV)`, `hangs` after `timeout` seconds, or `prints ...` if its output matches `pattern`.
    """

    arguments: tuple[str, ...] = attrs.field(converter=_arguments)
    env: tuple[tuple[str, str], ...] = attrs.field(default=(), converter=_variables, kw_only=True)
    stdin: Domain[object] | str | None = attrs.field(default=None, kw_only=True)
    file: Domain[object] | str | None = attrs.field(default=None, kw_only=True)
    pattern: str | None = attrs.field(default=None, kw_only=True)
    timeout: float | None = attrs.field(default=DEFAULT_TIMEOUT, kw_only=True)

    def __attrs_post_init__(self) -> None:
        check_timeout(self.timeout)
        for name, source in self._sources.items():
            if not isinstance(source, Domain | str | None):
                raise InputError(f"{name} is {reprlib.repr(source)}; give a text or a domain, like d.Text()")
        if self.pattern is not None:
            try:
                re.compile(self.pattern)
            except (re.error, TypeError) as error:
                raise InputError(f"pattern {self.pattern!r} is not a regular expression ({error})") from None
        if (self.file is None) == bool(self._suffixes):
            raise InputError("give both a file's content and {file} in the argument that names it")
        if not self._fields:
            raise InputError(
                f"nothing varies in {self}; mark an option as '[-x]', choices as '{{a,b}}' or numbers as "
                "'{0..9}', in quotes so that a shell leaves them alone"
            )

    @property
    def _sources(self) -> dict[str, Domain[object] | str | None]:
        return {"stdin": self.stdin, "file": self.file}

    @cached_property
    def _templates(self) -> list[ArgumentTemplate]:
        return [ArgumentTemplate.of(argument) for argument in self.arguments]

    @cached_property
    def _settings(self) -> dict[str, ArgumentTemplate]:
        return {name: ArgumentTemplate.of(value, split=False) for name, value in self.env}

    @cached_property
    def _suffixes(self) -> list[str]:
        templates = [*self._templates, *self._settings.values()]
        return sorted({file.suffix for template in templates for file in template.files})

    def _unnamed_fields(self) -> Iterator[VariedPart]:
        for previous, template in zip(("", *self.arguments), self._templates, strict=False):
            yield from template.fields(f"{previous} " if re.fullmatch(r"--?\w[\w-]*", previous) else "")
        for name, template in self._settings.items():
            yield from template.fields(f"{name}=")
        for name, source in self._sources.items():
            if isinstance(source, Domain):
                yield VariedPart(name, source, "")

    @cached_property
    def _fields(self) -> list[VariedPart]:
        """One for each field of the domain. A name that repeats gets a number."""
        uses: Counter[str] = Counter()
        fields = []
        for field in self._unnamed_fields():
            uses[field.name] += 1
            if (use := uses[field.name]) > 1:
                field = attrs.evolve(field, name=f"{field.name} #{use}")
            fields.append(field)
        return fields

    @cached_property
    def domain(self) -> Record:
        """A field for each part that varies, named as the option is spelt."""
        return Record({field.name: field.domain for field in self._fields})

    def _invocation(self, x: object, path: str) -> _Invocation:
        values = iter(self.domain.validate(x))
        arguments = [word for template in self._templates for word in template.filled(values, path)]
        if not arguments:
            raise InputError(f"{self} may leave out the program itself; name one")
        environment: dict[str, str | None] = {}
        for name, template in self._settings.items():
            words = template.filled(values, path)
            environment[name] = words[0] if words else None if template.is_optional else ""
        stdin, file = (
            None if source is None else _as_bytes(next(values) if isinstance(source, Domain) else source)
            for source in self._sources.values()
        )
        return _Invocation(arguments, environment, stdin, file)

    def _run(self, x: object, digest: bool = False) -> Run:
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory()) if self._suffixes else ""
            path = os.path.join(folder, _FILE_STEM)
            call = self._invocation(x, path)
            for suffix in self._suffixes:
                Path(path + suffix).write_bytes(call.file or b"")
            ended = run(
                call.arguments, call.environment, call.stdin or b"", self.timeout, self.pattern, digest
            )
        return attrs.evolve(ended, message=ended.message.replace(path, _FILE_STEM))  # as `line` names it

    def __call__(self, x: object) -> str:
        """Run the command with these options, and say how it ended."""
        return self._run(x).label

    def line(self, x: object) -> str:
        """The command with these options, ready to paste into a POSIX shell."""
        call = self._invocation(x, _FILE_STEM)
        unset = [f"-u {name}" for name, v in call.environment.items() if v is None and name in os.environ]
        given = [f"{name}={_quoted(value)}" for name, value in call.environment.items() if value is not None]
        line = " ".join([*(["env", *unset] if unset else []), *given, *map(_quoted, call.arguments)])
        if call.stdin is not None:
            line = f"{_printed(call.stdin)} | {line}"
        writes = [f"{_printed(call.file or b'')} > {_FILE_STEM}{suffix}" for suffix in self._suffixes]
        return " && ".join([*writes, line])

    def value(self, example: str) -> Any:
        """The value of `domain` for some options or a whole line. What is not given is at its simplest.

        If the command takes generated text, the example is that text.
        """
        texts = [example for source in self._sources.values() if isinstance(source, Domain)]
        try:
            words = [] if texts else shlex.split(example)
        except ValueError as error:
            raise InputError(f"the example {example!r} is not a command line ({error})") from None
        parts = [
            *(("", each) for each in self._templates),
            *((f"{n}=", t) for n, t in self._settings.items()),
        ]
        values = []
        for lead, template in parts:
            values += template.taken_from(words, lead) or template.simplest
        if words:
            raise InputError(f"the example has {words[0]!r}, for which there is no place in {self}")
        return self.domain.validate((*values, *texts))

    def __str__(self) -> str:
        return " ".join([*(f"{name}={value}" for name, value in self.env), *self.arguments])


def _as_bytes(value: object) -> bytes:
    """A text as it is, and any other value as JSON."""
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return text.encode(errors="surrogatepass")


def _escaped(data: bytes) -> str:
    """Printable ASCII, with the escapes that `printf` and `$'...'` share."""
    named = {ord("\n"): r"\n", ord("\t"): r"\t", ord("\\"): r"\\", ord("'"): r"\047"}
    return "".join(named.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in data)


def _quoted(word: str) -> str:
    return shlex.quote(word) if word.isprintable() else f"$'{_escaped(_as_bytes(word))}'"


def _printed(data: bytes) -> str:
    text = _escaped(data).replace("%", "%%")
    return f"printf {'-- ' * text.startswith('-')}'{text}'"
