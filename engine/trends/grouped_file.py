"""A file of grouped survival data, as columns whose roles are known or still to be chosen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from engine.arrays import IntArray
from engine.columns import Column, Labels, Numbers
from engine.trends.series import Statistic

ROLES = {
    "year": "the year of diagnosis",
    "interval": "the year of follow-up",
    "alive": "the number alive at the start",
    "died": "the number who died",
    "lost": "the number lost or withdrawn",
    "expected": "the expected survival over the interval",
}


class GroupedColumns(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Headings, for those that are not recognised."""

    year: str | None = None
    interval: str | None = None
    alive: str | None = None
    died: str | None = None
    lost: str | None = None
    expected: str | None = None  # "" says that there is none: the survival is cause-specific


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class GroupedFile:
    name: str
    checksum: str
    rows: IntArray  # as Excel numbers them
    columns: Mapping[str, Column]
    roles: Mapping[str, str]  # those recognised: ROLES, "observed" and "cumulative"
    numbers: Callable[[str], Numbers]  # a column that must be numbers; it refuses or asks about any doubt
    labels: Callable[[str], Labels]
    sheets: Sequence[str] = ()
    notes: Sequence[str] = ()
    # What a SEER*Stat export states, and a plain table leaves to be found:
    statistic: Statistic | None = None
    variables: Sequence[str] | None = None  # the year, and whatever divides the groups
    units: Mapping[str, float] = field(default_factory=dict)  # role -> its value for a survival of 100%

    def described(self, name: str) -> str:
        """A heading with its first values, by which a user can tell the columns apart."""
        first = self.columns[name].take(slice(2)).as_labels()
        return f"{name} ({', '.join('empty' if code < 0 else first.levels[code][:20] for code in first.codes)}, …)"
