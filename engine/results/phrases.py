"""Small pieces of English that messages and headlines share."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

from engine.arrays import IntArray


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def years(time: float) -> str:
    number = f"{round(time, 2):g}"
    return f"{number} {'year' if number == '1' else 'years'}"


def listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = list(items) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def quoted(items: Iterable[str], last: str = "and", most: int = 12) -> str:
    names = [f'"{item}"' for item in islice(items, most + 1)]
    return listed(names if len(names) <= most else [*names[:most], "others"], last)


def rows_text(rows: IntArray, most: int = 8) -> str:
    numbers = [str(row) for row in rows[:most]] + ([f"{len(rows) - most:,} more"] if len(rows) > most else [])
    return f"{'row' if len(rows) == 1 else 'rows'} {listed(numbers)}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A remedy for a name that is not among those known."""
    by_folded = {item.casefold(): item for item in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f'Did you mean "{by_folded[close[0]]}"?' if close else f"Choose from {quoted(by_folded.values(), 'or')}."


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
