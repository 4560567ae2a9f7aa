"""Column names: making them distinct, and finding the one that a user means."""

import difflib
import unicodedata
from collections.abc import Sequence

from aether._errors import InputError


def distinct_names(header: Sequence[str], notes: list[str]) -> list[str]:
    """Trimmed names. A column without one is named by its position, and a repeat gets a number."""
    given = [unicodedata.normalize("NFC", name.strip()) for name in header]
    taken = set(given)
    names: dict[str, None] = {}
    for position, name in enumerate(given, 1):
        if not name or name in names:
            new = f"{name}_{position}" if name else f"c{position}"
            while new in taken:
                new += "_"
            if name:
                notes.append(f"more than one column is named {name!r}; column {position} is called {new!r}")
            taken.add(name := new)
        names[name] = None
    return list(names)


def find_name(name: str, names: Sequence[str], subject: str, noun: str = "column") -> str:
    """The column of this name, or the only one that differs from it in case or spacing."""
    if name in names:
        return name
    folded = [fold_name(other) for other in names]
    matches = [other for other, key in zip(names, folded, strict=True) if key == fold_name(name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{name!r} could be {_listed(matches, 'or')} in {subject}; spell it exactly")
    if name.isdigit() and f"c{name}" in names:
        return f"c{name}"
    if noun == "column" and len(names) == 1 and len(names[0].split()) > 1:
        hint = f"it was read as the one column {names[0][:60]!r}; --separator says what separates cells"
    elif nearest := difflib.get_close_matches(fold_name(name), folded):
        hint = f"did you mean {_listed([names[folded.index(key)] for key in nearest], 'or')}?"
    else:
        hint = f"it has {_listed(names, 'and')}"
    raise InputError(f"{subject} has no {noun} {name!r}; {hint}")


def fold_name(name: str) -> str:
    """What is left of a name without its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _listed(names: Sequence[str], joiner: str) -> str:
    shown = [repr(name[:60]) for name in names[:12]]
    if len(names) > len(shown):
        shown.append(f"{len(names) - len(shown):,} more")
    *most, last = shown
    return f"{', '.join(most)} {joiner} {last}" if most else last
