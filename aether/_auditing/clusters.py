"""The audit of clusters of records, some of whose sources hold no duplicates."""

import reprlib
from typing import final

import attrs
import numpy as np

from aether._auditing import wording
from aether._auditing.answers import Audit
from aether._auditing.buckets import column_of
from aether._auditing.encoding import ABSTAINS, Equivalence, encode
from aether._auditing.entry import audit
from aether._auditing.groups import Group, RowFloors
from aether._auditing.rounding import refusal, rounded_rows
from aether._errors import InputError
from aether._orbits.arrays import Positions
from aether._orbits.columns import ObjectColumn, Values, values_of
from aether._orbits.partition import Partition


@final
@attrs.frozen(repr=False)
class ClusterAudit(RowFloors):
    """What `audit_clusters` proved. A record is wrong when its cluster stands for another entity.

    It is flagged if it shares a cluster with another from its source. Records from the other sources abstain.
    """

    link_floor: int  # at least this many of the links that made the clusters are false
    _audit: Audit
    _unique: tuple[object, ...]

    @property
    def groups(self) -> tuple[Group, ...]:
        """The flagged records, largest group first. A group's `value` is its cluster, and `by` its source."""
        return self._audit.groups

    def suggest(self, scores: Values) -> Positions:
        """The record with the highest score in each group. This is a guess and proves nothing."""
        return self._audit.suggest(scores)

    def report(self, *, top: int | None = 10, names: Values | None = None) -> str:
        """The result in plain words, with the `top` largest groups. `names` stand in for row positions."""
        labels = wording.labels(names, self.n)
        links = f"Of the links that made the clusters, at least {self.link_floor:,} must be false."
        sources = ", ".join(map(repr, self._unique))
        return wording.paragraphs(
            wording.findings(
                self,
                "checked records",
                "are in another entity's cluster",
                links if self.link_floor else "",
                idle="Records without a cluster, or from other sources",
            ),
            wording.groups(*self._audit._groups(top), labels, value="cluster", by="source"),
            wording.assumed(f"a cluster stands for one entity, and no entity is twice in one of: {sources}."),
        )


def audit_clusters(clusters: Partition | Values, sources: Values, *, unique: Values) -> ClusterAudit:
    """Prove a minimum of records in the wrong cluster, if the sources in `unique` hold no entity twice.

    `clusters` is a partition of the records, or a cluster label for each; `sources` names each one's source.

    >>> clusters = Partition.from_edges(4, [(0, 2), (1, 2), (2, 3)])
    >>> result = audit_clusters(clusters, ["crm", "crm", "web", "web"], unique=["crm"])
    >>> result.error_floor, result.link_floor, result.flagged.tolist()
    (1, 1, [0, 1])
    """
    if clusters is None:
        raise InputError("clusters is None, as from an edge to a vertex outside 0..n-1; check the edges.")
    labels = column_of(clusters.representatives if isinstance(clusters, Partition) else clusters, "clusters")
    origins = column_of(sources, "sources", len(labels.data))
    declared: list[object] = [unique] if isinstance(unique, str | bytes) else list(unique)
    source_of, named = (e.codes for e in encode(Equivalence(exact=True), [origins], [ObjectColumn(declared)]))
    if not declared:
        raise InputError("unique is empty, so nothing can be proved; name the sources without duplicates.")
    for name, code in zip(declared, named, strict=True):
        if code == ABSTAINS or code not in source_of:
            raise InputError(f"unique names {reprlib.repr(name)}, but no record has that source; check it.")
    checked = zip(values_of(labels), np.isin(source_of, named).tolist(), strict=True)
    answers = [label if keep else None for label, keep in checked]
    result = audit(answers, by=values_of(origins), exact=True)
    if len(doubtful := np.intersect1d(rounded_rows(labels), result.flagged)):
        raise refusal(labels.take(doubtful[:1])[0], "the clusters", "convert them to integers")
    # A cluster with k records of one source falls into k parts or more, and each cut needs a false link.
    parts = np.ones(len(result._buckets.capacity), np.int32)
    np.maximum.at(parts, result._buckets.codes, result._buckets.sizes[result._buckets.cells])
    return ClusterAudit(result._totals, result.flagged, int((parts - 1).sum()), result, tuple(declared))
