"""`audit`, for answers in memory and for a column that an engine holds."""

from typing import cast, overload

from aether._auditing.answers import Audit, audit_buckets
from aether._auditing.buckets import Capacity, Gold, assign_buckets, column_of
from aether._auditing.encoding import ABSTAINS, Equivalence, Normalizer
from aether._auditing.in_engine.result import TableAudit
from aether._auditing.in_engine.tables import audit_table
from aether._engines.engine import EngineFrame, dialect_of
from aether._errors import InputError
from aether._orbits.columns import Values


@overload
def audit(
    answers: Values,
    gold: Gold | None = None,
    capacity: Capacity = 1,
    *,
    duplicates: int = 0,
    no_match: object = (),
    by: Values | None = None,
    entities: Values | None = None,
    normalize: Normalizer | None = None,
    exact: bool = False,
) -> Audit: ...


@overload
def audit(
    answers: EngineFrame,
    gold: Values | EngineFrame | None = None,
    capacity: int = 1,
    *,
    duplicates: int = 0,
    no_match: object = (),
    exact: bool = False,
    top: int = 10,
) -> TableAudit: ...


def audit(
    answers: Values | EngineFrame,
    gold: Gold | EngineFrame | None = None,
    capacity: Capacity = 1,
    *,
    duplicates: int = 0,
    no_match: object = (),
    by: Values | None = None,
    entities: Values | None = None,
    normalize: Normalizer | None = None,
    exact: bool = False,
    top: int = 10,
) -> Audit | TableAudit:
    """Prove a minimum of wrong answers to a question whose right answers differ from row to row.

    >>> result = audit(["Paris", "Paris", "Rome", None])
    >>> result.error_floor, result.flagged.tolist(), result.abstained
    (1, [0, 1], 1)
    >>> audit([" paris.", "Paris", "Milan"], gold=["Paris", "Rome", "Oslo"]).error_floor
    2

    Args:
        answers: One for each row. Missing and blank values are abstentions, which never collide. A DuckDB
            relation or a Spark DataFrame of one column goes to `audit_table`, and gives a `TableAudit`.
        gold: All the right answers, in any order. A value listed twice may be right twice. With `by`, each
            group has the whole set, unless this maps each group's label to its own.
        capacity: How many rows one value, or one entry of `gold`, may be right for. A mapping gives it for
            each value, and 1 for those it leaves out.
        duplicates: How many rows may be right beyond these capacities.
        no_match: A value, or several, that mean "no answer".
        by: A label for each row. Each group is audited on its own, with its own `duplicates`.
        entities: What each row asks about, so that a question asked twice is refused.
        normalize: Gives what is compared in place of each value. By default text is trimmed, and with `gold`
            its case, accents and outer punctuation are ignored too, as is the spelling of a number.
        exact: Compare values as they are.
        top: How many groups a `TableAudit` holds. An `Audit` holds them all.

    Raises:
        PremiseError: `gold` is too small for the answered rows, or an entity is repeated.
        InputError: An argument is malformed, `gold` and `answers` have types that cannot match, or the
            floor would rest on floats that have lost digits.
    """
    if dialect_of(answers) is None:
        equivalence = Equivalence(folds=gold is not None, exact=exact, normalize=normalize, no_match=no_match)
        column, listed = column_of(cast(Values, answers), "answers"), cast(Gold | None, gold)
        buckets = assign_buckets(
            [column], equivalence, listed, capacity, duplicates=duplicates, by=by, entities=entities
        )
        buckets.require_room(buckets.cells != ABSTAINS)
        return audit_buckets(column, buckets)
    frame = cast(EngineFrame, answers)
    if len(frame.columns) != 1 or by is not None or entities is not None:
        raise InputError(
            "audit takes a frame of one column, such as frame.select('answer'); "
            "to name columns, call audit_table(frame, 'answer', ...)."
        )
    if normalize is not None:
        raise InputError(
            "An engine takes no normalize function; apply it to the frame first, with exact=True."
        )
    [name], limit = frame.columns, cast(int, capacity)
    return audit_table(
        frame, name, gold, limit, duplicates=duplicates, no_match=no_match, exact=exact, top=top
    )
