"""How long work reports how far it is, and learns that it should stop."""

from collections.abc import Callable

# Called with the share done and what is happening, at least twice a second. It may raise Cancelled.
Progress = Callable[[float, str], None]


def silent(done: float, doing: str) -> None:
    """For callers that neither watch nor cancel."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that fills `start` to `end` of the whole."""
    return lambda done, doing: progress(start + (end - start) * done, doing)
