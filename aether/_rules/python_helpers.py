"""The functions that exported Python may call. An export carries only those that it uses.

In them, as in `expressions`, NaN is missing, so that comparisons with it are false.
"""

IMPORTS = {
    "datetime": "import datetime",
    "math": "import math",
    "Counter": "from collections import Counter",
    "Decimal": "from decimal import Decimal",
    "Enum": "from enum import Enum",
    "nan": "from math import nan",
}

_SOURCE = '''
def fields(value, names):
    """A mapping, a tuple in field order or an object, as a mapping."""
    if missing(value):
        return dict.fromkeys(names)
    if hasattr(value, "keys"):
        return value
    in_order = isinstance(value, (tuple, list, str)) or hasattr(value, "ndim")
    if in_order and not set(names) <= set(getattr(value, "_fields", ())):
        return dict(zip(names, value, strict=True))
    return {name: getattr(value, name) for name in names}


def members(value, key=None):
    if missing(value):
        return None
    return list(value) if key is None else sorted(value, key=key)


def member(values, place):
    return values[place] if values is not None and place < len(values) else None


def length(values):
    return nan if values is None else float(len(values))


def missing_first(*codes):
    return [code if code == code else -math.inf for code in codes]


def missing(value):
    """None, NaN, NaT and pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA has no truth value
        return True
    except ValueError:  # nor has an array
        return False


def number(value):
    return nan if missing(value) else float(value)


def category(value):
    return nan if missing(value) else value


def by_name(value):
    """The value, with each Enum member that is neither text nor a number replaced by its name."""
    if isinstance(value, (tuple, frozenset)):
        return (tuple if isinstance(value, tuple) else frozenset)(map(by_name, value))
    return value.name if isinstance(value, Enum) and not isinstance(value, (str, int)) else value


def seconds(value):
    """Whole seconds since 1970, in UTC, of a date or a time."""
    if missing(value):
        return nan
    if hasattr(value, "astype"):
        return float(value.astype("datetime64[s]").astype("int64"))
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime(value.year, value.month, value.day)
    start = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc if value.tzinfo else None)
    return float((value - start) // datetime.timedelta(seconds=1))


def days(value):
    return seconds(value) // 86400


def position(value, values, unseen=nan):
    if missing(value):
        return nan
    return float(values.index(value)) if value in values else unseen


def differ(a, b):
    return a == a and b == b and a != b


def equal(a, b):
    return float(a == b) if a == a and b == b else nan


def compare(a, b):
    return float((a > b) - (a < b)) if a == a and b == b else nan


def among(value, *others):
    return float(value in others) if value == value else nan


def given(condition, value):
    return value if condition > 0 else nan


def divide(a, b):
    return a / b if b else nan


def modulo(a, k):
    quotient = a / k
    return a - k * (math.floor(quotient) if math.isfinite(quotient) else quotient)


def count(wanted, *values):
    return float(values.count(wanted))


def present(values):
    return [value for value in values if value == value]


def least(*values):
    return min(present(values), default=nan)


def greatest(*values):
    return max(present(values), default=nan)


def total(*values):
    result = 0.0
    for value in present(values):  # the built-in sum rounds otherwise
        result += value
    return result


def is_sorted(*values):
    return float(present(values) == sorted(present(values)))


def distinct(*values):
    return float(len(set(present(values))))


def commonest(*values):
    return float(max(Counter(present(values)).values(), default=0))


def groups(size, *values):
    """How many values occur exactly this often."""
    return float(list(Counter(present(values)).values()).count(size))


def runs(values):
    """For each value, how many consecutive ones end at it."""
    found, last = {}, nan
    for value in sorted(set(present(values))):
        found[value] = found[last] + 1 if value - last == 1 else 1
        last = value
    return found


def longest_run(*values):
    return float(max(runs(values).values(), default=0))


def top_of_run(size, *values):
    return max((value for value, run in runs(values).items() if run >= size), default=nan)
'''

HELPERS = {source[len("def ") : source.index("(")]: source for source in _SOURCE.strip().split("\n\n\n")}
