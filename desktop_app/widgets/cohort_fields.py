"""Controls whose choices come from the cohort."""

from desktop_app.widgets.fields import Checklist, Choice
from engine.analyses.describe import FOLLOW_UP_ROLES
from engine.cohort.cohort import Cohort
from engine.columns import Dates, Labels, Numbers
from engine.prediction.wording import ALL_CAUSES
from engine.results.phrases import capitalised

Kinds = tuple[type[Numbers | Labels | Dates], ...]


def variables(cohort: Cohort | None, kinds: Kinds = (Numbers, Labels)) -> list[str]:
    """The columns that describe patients."""
    if cohort is None:
        return []
    taken = {cohort.source.roles.get(role) for role in FOLLOW_UP_ROLES}
    return [name for name, column in cohort.source.columns.items() if isinstance(column, kinds) and name not in taken]


class ColumnChoice(Choice):
    def __init__(self, none: str = "None") -> None:
        super().__init__([(None, none)])
        self._none = none

    def offer(self, cohort: Cohort | None) -> None:
        self.set_options([(None, self._none), *((name, name) for name in variables(cohort))])


class ColumnChecklist(Checklist):
    def __init__(self, kinds: Kinds = (Numbers, Labels), most_lines: int = 9) -> None:
        super().__init__(most_lines=most_lines)
        self._kinds = kinds

    def offer(self, cohort: Cohort | None) -> None:
        self.set_options((name, name) for name in variables(cohort, self._kinds))


class CauseChoice(Choice):
    """All causes, one of them, or with `each` every cause combined."""

    def __init__(self, *, each: bool = False) -> None:
        super().__init__()
        self._each = each

    def offer(self, cohort: Cohort | None) -> None:
        if cohort is None:
            return
        event, several = capitalised(cohort.wording.event), len(cohort.causes) > 1
        options = [(ALL_CAUSES, f"{event} from any cause" if several else event)]
        if several:
            options += [("each", "Each cause, combined")] if self._each else []
            options += [(cause, f"One cause: {cause}") for cause in cohort.causes]
        self.set_options(options)
