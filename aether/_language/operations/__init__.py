"""Every operation of the language, by name. docs/format.md lists them, and `verify` defines them again."""

from aether._language.operations import (
    arithmetic,
    calendar,
    functions,
    logic,
    members,
    quantifiers,
    text,
    trees,
)
from aether._language.operations.record import Operation

OPERATIONS: dict[str, Operation] = {
    operation.name: operation
    for module in (logic, arithmetic, calendar, functions, members, quantifiers, text, trees)
    for operation in module.OPERATIONS
}
