"""What the analyses that match patients to a life table are asked with."""

from typing import Literal

from engine.analyses.request import Request


class MatchingRequest(Request, frozen=True, kw_only=True):
    """The keys of `engine.population.matching.Matching`."""

    country: str | None = None
    match_on: dict[str, str] = {}
    spellings: dict[str, str] = {}
    unmatched: Literal["leave_out"] | None = None
