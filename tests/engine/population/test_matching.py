from dataclasses import replace

import numpy as np
import pytest

from engine.cohort.cohort import SEXES
from engine.errors import Refusal, Unanswered
from engine.population.checks import coverage
from engine.population.matching import Matching, match
from engine.prediction.life_table import LifeTable
from engine.prediction.life_table_library import find_life_table
from engine.prediction.wording import Wording
from tests.population_support import patients, series_of, table_with

HAZARDS = {"Sweden": 0.01, "Republic of Korea": 0.02, "Australia": 0.03}
COUNTRIES = LifeTable(
    title="Simulated", series=tuple(series_of(h, sex, country=name) for name, h in HAZARDS.items() for sex in SEXES)
)


def from_countries(*countries):
    return patients([1] * len(countries), 0, 60, "2005-01-01", "male", list(countries))


def questions(cohort, table, **answers):
    with pytest.raises(Unanswered) as stop:
        match(cohort, table, Matching(**answers))
    return {question.key: question for question in stop.value.questions}


def test_each_patient_gets_their_own_countrys_rates_under_any_english_name():
    matched = match(from_countries("SWEDEN", "South Korea", "AUS"), COUNTRIES)
    assert matched.hazard_at_exit == pytest.approx([0.01, 0.02, 0.03])


def test_every_unmatched_patient_is_listed_and_left_out_only_by_agreement():
    cohort = patients(
        [1, 1, 1, 1, 1, 1, 5],
        0,
        [60, 60, 60, 60, np.nan, 60, 99],
        "2005-01-01",
        ["male", "male", "male", None, "male", "male", "male"],
        ["Sweden", None, "Sverige", "Sweden", "Sweden", "Austria", "Sweden"],
    )
    asked = questions(cohort, COUNTRIES)
    assert list(asked) == [("spellings", "Sverige"), ("unmatched",)]  # Austria is not taken for Australia
    assert asked["spellings", "Sverige"].options[0].value == "Sweden"
    for line in [
        "Row 3: no country",
        "Row 4: the life",
        "Row 5: sex",
        "Row 6: no age",
        "Row 7: the",
        "Row 8: aged over 100",
    ]:
        assert line in asked["unmatched",].evidence

    matched = match(cohort, COUNTRIES, Matching(spellings={"Sverige": "Sweden"}, unmatched="leave_out"))
    assert matched.cohort.rows.tolist() == [2, 4, 8]
    assert sorted(row for exclusion in matched.cohort.exclusions for row in exclusion.rows) == [3, 5, 6, 7]


def test_another_countrys_table_is_never_used():
    with pytest.raises(Refusal, match="No patient can be matched"):
        match(from_countries("Sweden", "Norway"), find_life_table("us"), Matching(unmatched="leave_out"))


def test_a_table_that_names_no_country_serves_one_country_only():
    assert len(match(from_countries("Sweden", "sweden"), table_with(0.1)).cohort) == 2
    assert list(questions(from_countries("Sverige", "Sweden"), table_with(0.1))) == [
        ("spellings", "Sverige"),
        ("unmatched",),
    ]
    mixed = from_countries("Sweden", "Norway")
    assert ("country",) in questions(mixed, table_with(0.1), unmatched="leave_out")
    assert match(mixed, table_with(0.1), Matching(country="Norway", unmatched="leave_out")).cohort.rows.tolist() == [3]


def test_a_cohort_with_no_country_is_asked_which_of_several_applies():
    cohort = patients([1], 0, 60, "2005-01-01", "male")
    assert [option.value for option in questions(cohort, COUNTRIES)["country",].options] == sorted(HAZARDS)
    assert match(cohort, COUNTRIES, Matching(country="korea")).hazard_at_exit == pytest.approx([0.02])


def test_strata_are_matched_on_a_column():
    regions = {"North": 0.1, "South": 0.2}
    table = LifeTable(title="Simulated", series=tuple(series_of(h, strata={"region": r}) for r, h in regions.items()))
    cohort = patients([1, 1], 0, 60, "2005-01-01", "male", columns={"area": np.array(["south", "North"], object)})
    assert ("match_on", "region") in questions(cohort, table)
    assert match(cohort, table, Matching(match_on={"region": "area"})).hazard_at_exit == pytest.approx([0.2, 0.1])


def test_nchs_gives_the_whole_population_unless_race_is_matched():
    table = find_life_table("us-nchs")
    cohort = patients([1], 0, 60, "2010-01-01", "male", columns={"race": np.array(["Black"], object)})
    assert match(cohort, table).series[0].strata == {}
    assert match(cohort, table, Matching(match_on={"race": "race"})).series[0].strata == {"race": "Black"}


def test_a_missing_sex_or_age_range_in_the_table_leaves_patients_unmatched():
    table = LifeTable(title="Simulated", series=(series_of(0.1, "female", ages=range(40, 101)),))
    cohort = patients([1, 1, 1], 0, [60, 60, 30], "2005-01-01", ["female", "male", "female"])
    assert match(cohort, table, Matching(unmatched="leave_out")).cohort.rows.tolist() == [2]


def test_an_outcome_other_than_death_is_refused():
    cohort = replace(from_countries("Sweden"), wording=Wording(event="recurrence or death"))
    with pytest.raises(Refusal, match="counts deaths"):
        match(cohort, COUNTRIES)


def test_person_time_beyond_the_table_by_hand():
    cohort = patients([4, 4, 12], 0, [99, 50, 50], ["2002-01-01", "1999-01-01", "2007-01-01"], "male")
    reach = coverage(match(cohort, table_with(0.05)))
    assert (reach.above_ages, reach.before_years, reach.after_years) == pytest.approx((2, 365 / 365.25, 8))
    assert reach.outlive_ages.tolist() == [True, False, False]
    assert reach.cautions == ["The life table ends in 2010 but is needed until 2019. Use a newer table."]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (table_with(0.05, years=range(2000, 2022)), "pandemic"),
        (table_with(0.05, years=range(2000, 2030), projected_from=2024), "projection"),
        (table_with(0.05, years=range(2000, 2030), ages=range(86)), "aged 85 and over"),
        (table_with(0.05 / 365, years=range(2000, 2030)), "which no country has"),
        (LifeTable(title="", series=(series_of(0.04, years=[2030]), series_of(0.05, "female", [2030]))), "exchanged"),
    ],
)
def test_a_table_that_could_mislead_says_so(table, words):
    reach = coverage(match(patients([3, 3], 0, 85, "2022-01-01", list(SEXES)), table))
    assert any(words in caution for caution in reach.cautions)
