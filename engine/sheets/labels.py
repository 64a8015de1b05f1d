"""Columns of labels: one level for each meaning, in an order that a reader expects."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import cast

import numpy as np

from engine.columns import Labels
from engine.progress import Progress
from engine.results.phrases import quoted
from engine.sheets.grid import Cells
from engine.sheets.packed import first_equal
from engine.sheets.read_column import ReadColumn
from engine.sheets.words import folded, means_missing, means_unknown, text_of

# With more values than this it holds IDs or free text, which have no order and may differ only in case.
MOST_LEVELS = 2_000

_SCALE = (
    "no|none|never|absent|negative|false|nein|keine|nej|ingen|non|nee|nie|brak|hayir|yok|нет|なし|無|없음|아니오|normal|pre",
    "low|mild|former|ex|ex-smoker|low-risk|past|light|well|localized|localised|local|leicht|lätt|경증",
    "medium|moderate|intermediate|regional|mittel|mittelschwer|mässig|måttlig|중등도",
    "high|high-risk|severe|current|heavy|poor|distant|metastatic|schwer|svår|중증",
)
_RANKS = {word: rank for rank, words in enumerate(_SCALE) for word in words.split("|")}
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "vi": 6, "vii": 7, "viii": 8, "ix": 9, "x": 10, "xi": 11}
_BELOW, _ABOVE = re.compile(r"(<|≤|under|below|less than|up to)=? ?"), re.compile(r"(>|≥|over|above|more than)=? ?")


def read_labels(name: str, cells: Cells, progress: Progress, *, keep_marks: bool = False) -> ReadColumn[Labels]:
    """With `keep_marks`, texts such as "NA" stay levels instead of counting as missing."""
    if len(cells.values) > MOST_LEVELS:
        return ReadColumn(_identifiers(cells, progress))
    texts = [text_of(value) for value in cells.values]
    spellings: defaultdict[str, list[int]] = defaultdict(list)
    for place in np.argsort(-cells.counts, kind="stable").tolist():
        # Beside "+", a dash is a negative result.
        if keep_marks or not means_missing(texts[place]) or (texts[place] in "-–" and "+" in texts):
            spellings[folded(texts[place])].append(place)
    commonest = {" ".join(texts[places[0]].split()): places for places in spellings.values()}
    levels = in_natural_order(commonest)
    codes = np.full(len(texts), -1, np.int32)
    for code, level in enumerate(levels):
        codes[commonest[level]] = code
    notes = []
    if merged := [level for level in levels if len({texts[place] for place in commonest[level]}) > 1]:
        notes.append(f'In "{name}", spellings that differ in case or spacing were counted as {quoted(merged)}.')
    if marks := [text for text, code in zip(texts, codes.tolist(), strict=True) if code < 0]:
        notes.append(f'In "{name}", {quoted(marks)} counted as missing.')
    return ReadColumn(Labels(cells.spread(codes, -1), tuple(levels)), notes=tuple(notes))


def in_natural_order(levels: Iterable[str]) -> list[str]:
    """2 before 10, IV before IX, No before Yes, Mild before Severe, and Unknown last."""
    keys = {level: folded(level) for level in levels}
    # A lone I, V or X among other letters is a letter, and X in a stage means "not assessed".
    has_numerals = any(re.search(r"\b(ii|iii|iv)[abc]?\d?\b", key) for key in keys.values())

    def place(level: str) -> tuple[bool, int, list[tuple[int, float, str]], int]:
        key = keys[level]
        side = -1 if _BELOW.match(key) else 1 if _ABOVE.match(key) else 0
        key = _ABOVE.sub("", _BELOW.sub("", key)) if side else key
        if has_numerals:
            key = re.sub(r"\b([ivx]+)(?=[abc]?\d?\b)", lambda found: str(_ROMAN.get(found[1], found[1])), key)
        parts = [
            (0, float(number.replace(",", ".")), "") if number else (1, 0.0, word)
            for number, word in re.findall(r"((?:^-)?\d+(?:[.,]\d+)?)|([^\W\d]+)", key)
        ]
        return (
            means_unknown(level) and level != "-",
            _RANKS.get(key, len(_SCALE)),
            parts[:1] if side < 0 else parts,
            side,
        )

    return sorted(sorted(keys), key=place)


def _identifiers(cells: Cells, progress: Progress) -> Labels:
    """Repeats are found by their hashes: a dictionary of a million IDs would stall the window as it grew."""
    texts: list[str] = []
    hashes, has_value = np.empty(len(cells.values), np.int64), np.empty(len(cells.values), bool)
    for values in cells.batches(progress):
        batch = [value if type(value) is str else text_of(value) for value in values]
        places = slice(len(texts), len(texts) + len(batch))
        hashes[places] = np.fromiter(map(hash, batch), np.int64, len(batch))
        has_value[places] = [text[-1].isdigit() or not means_missing(text) for text in batch]
        texts += batch
    firsts, own = first_equal(hashes.view(np.uint64)), np.arange(len(texts))
    seen: dict[str, int] = {}
    for place in np.flatnonzero(firsts != own).tolist():
        if texts[place] != texts[firsts[place]]:
            firsts[place] = seen.setdefault(texts[place], place)
    progress(1.0, "Reading the columns")
    merged = Cells(cells.spread(firsts, -1), texts).only(has_value & (firsts == own))
    return Labels(merged.codes, tuple(cast(list[str], merged.values)))
