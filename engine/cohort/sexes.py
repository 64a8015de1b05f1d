"""Which value of a column means male, and which female."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np

from engine.cohort.cohort import SEXES
from engine.columns import Labels
from engine.errors import Option, Question, Refusal
from engine.results.phrases import quoted
from engine.sheets.words import Value, folded, means_unknown
from engine.spelling import unaccented

SexCodes = Mapping[Literal["male", "female"], Value | tuple[Value, ...]]

_WORDS = {
    "male": "male males man men boy mannlich mann mand mies homme masculin hombre varon masculino maschio mezczyzna "
    "homem uomo muz erkek ferfi 남 남자 남성 男 男性 мужской муж мужчина м",
    "female": "female females woman women girl weiblich frau kvinna kvinnor kvinne kvinde nainen vrouw femme feminin "
    "mujer femenino feminino femmina kobieta 여 여자 여성 女 女性 женский f w k "
    "mulher donna zena kadin жен женщина ж",
}


def sex_named(levels: Iterable[str]) -> dict[str, str]:
    """The sex of each level that leaves no doubt."""
    keys = {level: unaccented(folded(level)) for level in levels}
    found = {
        level: sex for level, key in keys.items() for sex, words in _WORDS.items() if key in unaccented(words).split()
    }
    # Beside H (hombre) or V (varón), M is mujer.
    if not {"h", "v"} & set(keys.values()):
        found |= {level: "male" for level, key in keys.items() if key == "m"}
    # Homme or hombre beside F, and erkek beside K.
    for male, female in ("hf", "ek"):
        if female in keys.values():
            found |= {level: "male" for level, key in keys.items() if key == male}
    return found


def sex_of_levels(levels: Iterable[str], codes: SexCodes) -> dict[str, str]:
    if not codes:
        return sex_named(levels)
    given: dict[str, str] = {}
    for sex, values in codes.items():
        for value in values if isinstance(values, tuple) else (values,):
            if given.setdefault(folded(value), sex) != sex:
                raise Refusal(f'"{value}" is listed as both male and female.', 'Correct "sex_codes".')
    listed = list(levels)
    return sex_named(listed) | {level: given[folded(level)] for level in listed if folded(level) in given}


def read_sex(name: str, labels: Labels, codes: SexCodes) -> Labels | Question:
    sexes = sex_of_levels(labels.levels, codes)
    others = [level for level in labels.levels if level not in sexes and not means_unknown(level)]
    if others and len(set(sexes.values())) < 2 and not (codes and sexes):
        known = [level for level in labels.levels if not means_unknown(level)]
        pairs = [known[:2], known[1::-1]] if len(known) > 1 else [(known[0], ""), ("", known[0])]
        return Question(
            ("sex_codes",),
            "Which means male, and which female?",
            f'"{name}" holds {quoted(labels.levels)}.',
            tuple(
                Option(
                    ", ".join(f"{value} is {sex}" for sex, value in zip(SEXES, pair, strict=True) if value),
                    {sex: [value] for sex, value in zip(SEXES, pair, strict=True) if value},
                )
                for pair in pairs
            ),
        )
    places = [SEXES.index(sexes[level]) if level in sexes else -1 for level in labels.levels]
    return Labels(np.array([*places, -1], np.int32)[labels.codes], SEXES)
