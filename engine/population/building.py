"""From the numbers in a file to one population's hazards, with every gap and impossibility named."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine import DAYS_PER_YEAR
from engine.arrays import BoolArray, FloatArray, IntArray
from engine.errors import Refusal
from engine.population.layout import Layout, Quantity, asking
from engine.population.parts import Part, ask_quantity
from engine.prediction.life_table import Rows, Series, Sex, yearly_probabilities
from engine.results.phrases import capitalised, listed

_LAST_SOUND_AGE = 100  # above it, raw rates rest on a handful of people
_SCALES: dict[Quantity, float] = {
    "mx_per_1000": 1e-3,
    "mx_per_100000": 1e-5,
    "qx_per_1000": 1e-3,
    "qx_per_100000": 1e-5,
    "hazard_per_day": DAYS_PER_YEAR,
}


@dataclass(frozen=True, eq=False)
class _Numbers:
    """One population's numbers, as periods x ages."""

    who: str
    parts: Sequence[Part]
    spans: IntArray
    ages: IntArray
    values: FloatArray  # 3 x periods x ages, as in a Part
    origin: IntArray  # each number's place among the parts' lines, or -1

    @property
    def given(self) -> BoolArray:
        """The periods that have any number at all."""
        return np.asarray(np.isfinite(self.values[0]).any(axis=1))

    def naming(self, wrong: BoolArray) -> str:
        """The first such cell and what it holds, to begin a sentence."""
        period, age = np.argwhere(wrong)[0]
        what = f"{self.who}, age {self.ages[age]}, {_period_text(self.spans[period])}"
        if self.origin[period, age] < 0:
            return f"{capitalised(self.parts[0].block.place)} has no line for {what}"
        value = self.values[0, period, age]
        holds = "is empty" if np.isnan(value) else f"holds {value:g}"
        return f"{capitalised(_cell(self.parts, self.origin[period, age]))}, for {what}, {holds}"


def build_series(sexes: Mapping[Sex, Sequence[Part]], layout: Layout, notes: list[str]) -> list[Series]:
    """One population's series. `notes` gains the rules that were applied."""
    gathered = {sex: _gathered(parts, sex) for sex, parts in sexes.items()}
    hazards = {sex: _hazards(numbers, layout) for sex, numbers in gathered.items()}
    oldest = [hazards[sex][numbers.given][:, numbers.ages > _LAST_SOUND_AGE] for sex, numbers in gathered.items()]
    if not all(((rates > 0) & (rates < 5)).all() for rates in oldest):
        notes.append(
            f"Some rates above the age of {_LAST_SOUND_AGE} are missing, zero or wild, so the rate at "
            f"{_LAST_SOUND_AGE} is used for all higher ages."
        )
        hazards = {sex: hazards[sex][:, numbers.ages <= _LAST_SOUND_AGE] for sex, numbers in gathered.items()}
    return [_series(numbers, hazards[sex], sex, layout, notes) for sex, numbers in gathered.items()]


def _series(numbers: _Numbers, hazard: FloatArray, sex: Sex, layout: Layout, notes: list[str]) -> Series:
    population, ages, given = numbers.parts[0].population, numbers.ages[: hazard.shape[1]], numbers.given
    if np.diff(ages).max(initial=1) > 1:
        notes.append("The table is abridged: each age group's rate is used at every age in it, which is approximate.")
    _check_rates(numbers, hazard, layout)

    published = numbers.values[0 if numbers.parts[0].quantity == "qx" else 1, given, : len(ages)]
    layers = hazard[None, given]
    if not np.isnan(published).all() and ages[-1] - ages[0] == len(ages) - 1:
        layers = np.stack([layers[0], yearly_probabilities(published, layers[0], ages)])
    years, last_year, layers = _by_year(numbers, layers, layout, notes)
    return Series(
        country=population.country,
        sex=sex,
        strata=dict(population.strata),
        years=years,
        last_year=last_year,
        ages=tuple(ages.tolist()),
        hazard=_rows(layers[0]),
        probability=_rows(layers[1]) if len(layers) > 1 else None,
    )


def _gathered(parts: Sequence[Part], sex: Sex) -> _Numbers:
    population = parts[0].population
    who = ", ".join(filter(None, [population.country, *(level for _, level in population.strata), sex]))
    if other := next((part for part in parts if part.quantity != parts[0].quantity), None):
        raise Refusal(
            f"{capitalised(parts[0].block.place)} and {other.block.place} give different quantities for {who}.",
            "Import them separately.",
        )
    spans, period = np.unique(np.concatenate([part.spans for part in parts]), return_inverse=True)
    ages, age = np.unique(np.concatenate([part.ages for part in parts]), return_inverse=True)
    listed_values = np.concatenate([part.values for part in parts], axis=1)
    origin, values = np.full((len(spans), len(ages)), -1), np.full((3, len(spans), len(ages)), np.nan)
    origin[period, age], values[:, period, age] = np.arange(len(age)), listed_values
    differs = ~np.isclose(values[0, period, age], listed_values[0], rtol=0, atol=0, equal_nan=True)
    if differs.any():
        first = int(differs.argmax())
        raise Refusal(
            f"There are two different numbers for {who}, age {ages[age[first]]}, {_period_text(spans[period[first]])}: "
            f"{_cell(parts, first)} and {_cell(parts, origin[period[first], age[first]])}.",
            "Remove one, or say which column or sheet tells them apart (columns, filter or sheet). "
            "Files for different countries that do not name them are imported one country at a time.",
        )
    numbers = _Numbers(who, parts, spans, ages, values, origin)
    _check_ages(numbers)
    return numbers


def _check_ages(numbers: _Numbers) -> None:
    """Single years, or groups that never narrow: 0, 1, 5, 10 and so on."""
    if len(numbers.ages) < 2 or numbers.ages[0] > _LAST_SOUND_AGE:
        place = capitalised(numbers.parts[0].block.place)
        raise Refusal(f"{place} has too few ages for {numbers.who}.", "Check which column holds the age.")
    widest = 1
    for age, following in pairwise(numbers.ages[numbers.ages <= _LAST_SOUND_AGE].tolist()):
        width = following - age
        is_group = (age, following) == (1, 5) or (width in (5, 10) and age % 5 == 0)
        if (width > 1 and not is_group) or width < widest:
            lacking = age + widest if width > widest else age - widest + width
            raise Refusal(
                f"{capitalised(numbers.parts[0].block.place)} has no line for {numbers.who}, age {lacking}.",
                "A life table needs every age, or every age group.",
            )
        widest = width


def _hazards(numbers: _Numbers, layout: Layout) -> FloatArray:
    quantity = numbers.parts[0].quantity
    values: FloatArray = numbers.values[0] * _SCALES.get(quantity, 1)
    published, expectancy = numbers.values[1:]
    kind = "mx" if quantity.startswith("hazard") else quantity[:2]
    if (wrong := (values < 0) | (published < 0)).any():
        raise Refusal(f"{numbers.naming(wrong)}: mortality cannot be negative.", "Correct it.")
    if (wrong := published > 1).any():
        raise Refusal(f"{numbers.naming(wrong)}, and the probability of dying beside it is above 1.", "Correct it.")
    highest = np.full(len(numbers.ages), np.inf if kind == "lx" else 1.0)
    if kind == "mx":
        highest = np.select([numbers.ages < 90, numbers.ages <= _LAST_SOUND_AGE], [2.0, 12.0], np.inf)
    if (wrong := values > highest).any():
        fault = "too high for a yearly death rate" if kind == "mx" else "a probability cannot be above 1"
        if layout.quantity is None and wrong.mean() > 0.2:
            raise ask_quantity(f"{numbers.naming(wrong)}: {fault}. Many of the numbers are like it.")
        raise Refusal(f"{numbers.naming(wrong)}: {fault}.", "Correct it, or check the quantity chosen.")
    if kind == "mx":
        return values

    with np.errstate(all="ignore"):
        surviving = 1 - values if kind == "qx" else values
        if kind == "lx":
            surviving = np.column_stack([values[:, 1:] / values[:, :-1], np.zeros(len(values))])
            if (wrong := np.roll(surviving > 1, 1, axis=1)).any():
                raise Refusal(f"{numbers.naming(wrong)}: more survivors than at the age before.", "Correct it.")
        widths = np.diff(numbers.ages)
        hazard: FloatArray = -np.log(surviving) / np.append(widths, widths[-1]) + 0.0
        # Certain death in the last, open age group is bookkeeping.
        instead = np.where(expectancy[:, -1] > 0, 1 / expectancy[:, -1], hazard[:, -2])
    hazard[:, -1] = np.where(np.isinf(hazard[:, -1]), instead, hazard[:, -1])
    return hazard


def _check_rates(numbers: _Numbers, hazard: FloatArray, layout: Layout) -> None:
    count, given = hazard.shape[1], numbers.given
    missing = np.isnan(numbers.values[0, :, :count])
    if (wrong := missing & given[:, None]).any() or not given.any():
        raise Refusal(
            f"{numbers.naming(wrong if given.any() else missing)}.", "A life table can have no gaps: fill it in."
        )
    if (wrong := ~np.isfinite(hazard) & given[:, None]).any():
        raise Refusal(f"{numbers.naming(wrong)}, so that nobody survives that age.", "Correct it.")
    # Small countries have true zeros among the young and the very old, but not between.
    wrong = (hazard == 0) & (numbers.ages[:count] >= 60) & (numbers.ages[:count] < 90)
    if wrong.any() and np.nanmax(hazard) > 0 and layout.zero_rates is None:
        evidence = (
            f"{numbers.naming(wrong)}, so that nobody dies at that age. If it stands for a gap, correct the file."
        )
        raise asking("zero_rates", "Are such zeros real?", evidence, {"Yes, nobody died": "keep"})


def _by_year(
    numbers: _Numbers, layers: FloatArray, layout: Layout, notes: list[str]
) -> tuple[tuple[int, ...], int, FloatArray]:
    """The first year of each row, the last year of all, and the rows."""
    first, last = np.divmod(numbers.spans[numbers.given], 10_000)
    if (first[1:] < last[:-1]).any():
        first = last = (first + last) // 2
        notes.append("The table's periods overlap, so each is given to its middle year.")
    elif (first[1:] == last[:-1]).any():  # 1950-1955 and 1955-1960 meet in the middle of 1955
        last = np.maximum(last - 1, first)
    if (np.diff(first) <= 0).any():
        year = first[1:][np.diff(first) <= 0][0]
        raise Refusal(f"Two of the periods for {numbers.who} stand for the year {year}.", "Keep one with a filter.")
    changes = np.flatnonzero((layers[0, 1:] != layers[0, :-1]).any(axis=1))
    if len(changes) and len(first) - (kept := int(changes[-1]) + 2) >= 2:
        notes.append(f"The years after {last[kept - 1]} are copies of it, not data, so the table ends there.")
        first, last, layers = first[:kept], last[:kept], layers[:, :kept]

    years, rows = [int(first[0])], [layers[:, 0]]
    adjoins = np.concatenate([[False], first[1:] == last[:-1] + 1, [False]])
    for place in range(1, len(first)):
        if lacking := range(last[place - 1] + 1, first[place]):
            period = _period_text(lacking[0] * 10_000 + lacking[-1])
            if adjoins[place - 1] and adjoins[place + 1] and layout.missing_years is None:
                evidence = f"{capitalised(numbers.parts[0].block.place)} has no rates for {numbers.who} in {period}."
                options: dict[str, object] = {"Interpolate between the years on either side": "interpolate"}
                raise asking("missing_years", "Fill the gap from the years around it?", evidence, options)
            for year in lacking:
                share = (year - lacking[0] + 1) / (len(lacking) + 1)
                years.append(year)
                rows.append(layers[:, place - 1] ** (1 - share) * layers[:, place] ** share)
        years.append(int(first[place]))
        rows.append(layers[:, place])
    if gaps := [_period_text((a + 1) * 10_000 + b - 1) for a, b in zip(last[:-1], first[1:], strict=True) if b > a + 1]:
        notes.append(f"The table has no rates for {listed(gaps)}, so they are interpolated.")
    return tuple(years), int(last[-1]), np.stack(rows, axis=1)


def _cell(parts: Sequence[Part], place: int) -> str:
    ends = np.cumsum([len(part.lines) for part in parts])
    number = int(np.searchsorted(ends, place, "right"))
    part = parts[number]
    return part.block.cell(part.column, part.lines[place - ends[number]])


def _period_text(span: int) -> str:
    first, last = divmod(int(span), 10_000)
    return str(first) if first == last else f"{first}-{last}"


def _rows(values: FloatArray) -> Rows:
    return tuple(map(tuple, values.tolist()))
