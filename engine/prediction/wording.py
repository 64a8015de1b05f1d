"""How outcomes are put into words, so that a model of recurrence never says "alive"."""

import msgspec

ALL_CAUSES = "all"

_USUAL_CAUSES = {"cancer": "died of the cancer", "disease": "died of the disease", "other": "died of something else"}


class Wording(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    start: str = "diagnosis"  # "2 years after ..."
    event: str = "death"  # "the risk of ..."
    event_free: str = "alive"  # "70 are expected to be ..."
    happened: str = "died"  # "30 are expected to have ..."
    causes: dict[str, str] = {}  # like `happened`, for each cause

    @property
    def is_death(self) -> bool:
        return self.event == "death"

    @property
    def event_noun(self) -> str:
        """What is counted: "39 deaths", "299 events"."""
        return "death" if self.is_death else "event"

    def cause(self, name: str) -> str:
        """What happened to those with this outcome: "died of the cancer"."""
        if name in self.causes:
            return self.causes[name]
        if name == ALL_CAUSES:
            return self.happened
        plain = name.replace("_", " ")
        return _USUAL_CAUSES.get(name.casefold(), f"{'died of' if self.is_death else 'had'} {plain}")
