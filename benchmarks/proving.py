"""`discover(prove=True)` on functions of the standard library, of real packages and of our own.

python -m benchmarks.proving [--seed N] [NAME...]
"""

import argparse
import calendar
import curses.ascii
import datetime
import fractions
import ipaddress
import math
import os
import struct
import textwrap
import tomllib._parser
from dataclasses import dataclass
from typing import Annotated, Literal

import click
import packaging.tags
from markdown_it.common import utils as markdown
from rich.color import Color

from aether import discover
from benchmarks.discover import Fault
from benchmarks.reporting import duration, print_table


def between(lo, hi):
    return Annotated[int, range(lo, hi + 1)]


def date(y: between(1, 9999), m: between(0, 13), d: between(0, 32)):
    return datetime.date(y, m, d) and "valid"


def time(hour: int, minute: int, second: int):
    return datetime.time(hour, minute, second) and "valid"


def isleap(year: int):
    return calendar.isleap(year)


def monthrange(year: between(1, 9999), month: between(1, 12)):
    return calendar.monthrange(year, month)[1]


def timezone(minutes: between(-(10**6), 10**6)):
    return datetime.timezone(datetime.timedelta(minutes=minutes)) and "valid"


def ipv4_address(n: int):
    return ipaddress.IPv4Address(n) and "valid"


def is_multicast(n: between(0, 2**32 - 1)):
    return ipaddress.IPv4Address(n).is_multicast


def to_bytes(n: between(-(10**9), 10**9), signed: bool):
    return n.to_bytes(2, "big", signed=signed) and "fits"


def pack(n: between(-(10**9), 10**9)):
    return struct.pack("h", n) and "fits"


def fraction(a: between(-1000, 1000), b: between(-1000, 1000)):
    return fractions.Fraction(a, b) > 1


def isclose(x: Annotated[float, (0, 2)]):
    return math.isclose(x, 1, abs_tol=0.25)


def isxdigit(code: int):
    return curses.ascii.isxdigit(code)


def ispunct(code: int):
    return curses.ascii.ispunct(code)


def toml_scalar(codepoint: int):
    return tomllib._parser.is_unicode_scalar_value(codepoint)


def wrap(width: between(-(10**6), 10**6)):
    return len(textwrap.wrap("rules are proved", width)) == 1


def int_range(n: int, min_open: bool, clamp: bool):
    return click.IntRange(10, 5000, min_open=min_open, clamp=clamp).convert(n, None, None) == n


def mac_formats(
    major: between(0, 100), minor: between(0, 100), arch: Literal["x86_64", "i386", "ppc", "arm64"]
):
    return "universal" in packaging.tags._mac_binary_formats((major, minor), arch)


def entity_code(code: between(0, 2**17)):
    return markdown.isValidEntityCode(code)


def ansi_colour(number: between(0, 10**6)):
    return Color.from_ansi(number).type.name


def needle(n: between(1, 10**9)):
    return (7 * n + 3) % 1_000_000_007 == 123_456_789


Team = Literal["sales", "legal", "support", "research", "finance"]


@dataclass(frozen=True)
class User:
    id: between(0, 9999)
    team: Team
    roles: frozenset[Literal["admin", "editor", "auditor"]]


@dataclass(frozen=True)
class Document:
    owner: between(0, 9999)
    shared_with: frozenset[Team]
    locked: bool


def policy(user: User, document: Document):
    if "admin" in user.roles or user.id == document.owner:
        return True
    return "editor" in user.roles and user.team in document.shared_with and not document.locked


def triangle(a: between(1, 10**6), b: between(1, 10**6), c: between(1, 10**6)):
    shortest, middle, longest = sorted((a, b, c))
    return shortest + middle > longest


def shipping(kilos: Annotated[float, (0, 100)], express: bool, zone: Literal["home", "near", "far"]):
    if kilos > 31.5 or (express and zone == "far"):
        return "refused"
    return "letter" if kilos <= 0.5 else "parcel"


def overdraft(balance: int, payment: int, limit: between(0, 10**6)):
    return balance - payment < -limit


FUNCTIONS = {
    date: "whether `datetime.date(y, m, d)` is valid",
    time: "whether `datetime.time(h, m, s)` is valid, on all integers",
    isleap: "`calendar.isleap`, on all integers",
    monthrange: "the days of `calendar.monthrange`",
    timezone: "the offsets that `datetime.timezone` takes",
    ipv4_address: "the integers that `IPv4Address` takes",
    is_multicast: "`IPv4Address(n).is_multicast`",
    to_bytes: "when `int.to_bytes` overflows",
    pack: "what `struct.pack` takes",
    fraction: "`Fraction(a, b) > 1`",
    isclose: "`math.isclose`",
    isxdigit: "`curses.ascii.isxdigit`",
    ispunct: "`curses.ascii.ispunct`",
    toml_scalar: "the code points that `tomllib` takes",
    wrap: "the widths at which `textwrap.wrap` gives one line",
    int_range: "click: `IntRange.convert`",
    mac_formats: "packaging: when a macOS wheel may be `universal`",
    entity_code: "markdown-it-py: `isValidEntityCode`",
    ansi_colour: "rich: the type of `Color.from_ansi`",
    needle: "ours: a needle of one in 10⁹",
    policy: "ours: an access policy",
    triangle: "ours: the triangle inequality, by sorting",
    shipping: "ours: shipping classes by a float",
    overdraft: "ours: an overdraft, on all integers",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    jobs = {function.__name__: (title, function, None) for function, title in FUNCTIONS.items()}
    jobs["settings"] = "ours: 44 settings with planted faults", Fault(options.seed).function, Fault.domain
    discover(isleap, budget=30)  # loads the compiled kernels
    proved, unproved = [], []
    for title, function, domain in map(jobs.get, options.names or jobs):
        start = sum(os.times()[:4])  # a proof runs in forked copies
        found = discover(function, domain, seed=options.seed, catch=Exception, prove=True)
        seconds = sum(os.times()[:4]) - start
        if found.exact:
            proved.append((title, found.queries, found.certificate.condition_count, duration(seconds)))
        else:
            unproved.append((title, found.proof.reason))
    print(f"**{len(proved)} of {len(proved + unproved)} end with proved rules.**\n")
    print_table(["Proved", "Calls", "Conditions", "Time"], proved)
    print_table(["Unproved", "The reason given"], unproved)


if __name__ == "__main__":
    main()
