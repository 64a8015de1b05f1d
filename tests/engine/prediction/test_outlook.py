import datetime as dt
import math
import re
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from engine.columns import patients_from
from engine.errors import Refusal
from engine.prediction.calculator import Validation
from engine.prediction.general_population import find_population
from engine.prediction.library import find_calculator
from engine.prediction.model import Meaning
from engine.prediction.outlook import grids, sentences
from engine.prediction.outlook.calculation import NEVER_VALIDATED, calculate
from engine.prediction.outlook.curve import outlook_curve
from engine.prediction.outlook.frequencies import change_words, count_cell, hundred_people
from engine.prediction.outlook.records import outlook_json, outlook_text, record_note
from engine.prediction.outlook.snapshot import Consultation
from tests.calculator_support import (
    BREAST_PATIENT,
    EVERY_KIND,
    LOCAL_PATIENT,
    PAPER_PATIENT,
    any_consultation,
    calculator_of,
)
from tests.reference.cases import assert_close

NO_CONDITIONS = LOCAL_PATIENT | {"heart": "no", "lung": "no"}


def outlook_of(kind, answers, population=None, **options):
    table = find_population(population) if population else None
    return calculate(calculator_of(kind), Consultation(answers=answers, **options), table)


def numbers_in(sentence):
    """The counts of people, as the table writes them."""
    sentence = re.sub(r"[Oo]f 100|[\d.]+ (years?|months?|days?)", "", sentence)
    return re.findall(r"[<>]?\d+", sentence.replace("fewer than ", "<").replace("more than ", ">"))


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_any_valid_patient_gets_sound_figures_that_agree_everywhere(kind):
    calculator, random, table = calculator_of(kind), np.random.default_rng(1), find_population("us")
    for _ in range(25):
        outlook = calculate(calculator, any_consultation(calculator, random), table)
        risks, (free, *outcomes) = outlook.risks.by_outcome, outlook.risks.people[outlook.place]
        assert not any("sound estimate" in caution for caution in outlook.cautions)
        assert (risks[0] == 0).all()
        assert (np.diff(risks, axis=0) >= -1e-12).all()
        assert outlook.risks.total.max() <= 1 + 1e-12
        for place, people in outlook.risks.people.items():
            assert sum(people) == 100
            assert abs(100 - people[0] - 100 * outlook.risks.total[place]) <= 0.5
            assert (np.abs(people[1:] - 100 * risks[place]) < 1).all()
        assert (np.diff([people[1:] for people in outlook.risks.people.values()], axis=0) >= 0).all()
        year = grids.by_year(outlook)
        column = {row[0]: row[year.marked] for row in year.rows}
        names, cells = sentences.group_names(calculator), [*map(count_cell, (free, 100 - free, *outcomes))]
        assert [column[name] for name in names[1:]] == cells[2:]
        said = numbers_in(sentences.headline(outlook))
        if outlook.meaning is Meaning.COMPLETE:
            assert said == cells[: 2 if len(outcomes) == 1 else None]
            assert column[names[0]] == cells[0]
            assert 0 <= outlook.mean <= outlook.at - outlook.survived + 1e-9
            for row in outlook_json(outlook)["tables"]["risk"]:
                assert row["alive"] + sum(row["dead_by_cause"].values()) == pytest.approx(1, abs=1e-12)
        else:
            assert said == [cells[1], cells[0]]
        if outlook.limits is not None:
            lower, upper = (limit[:, -1] for limit in outlook.limits)
            assert not ((lower > outlook.risks.total + 1e-12) | (upper < outlook.risks.total - 1e-12)).any()
        if outlook.milestones:
            assert dict(outlook.milestones)[outlook.survived] == pytest.approx(outlook.risks.total[outlook.place])
        if outlook.benefits:
            np.testing.assert_allclose(outlook.benefits[-1].by_outcome, risks, atol=1e-14)


# Worked from the published coefficients: any cause, then the cancer, for 1 to 3, 1 to 5 and 3.5 to 4.5 years.
OESOPHAGEAL = {
    "woman of 50": (
        {"age": "50", "sex": "female", "education_over_12": "yes", "histology": "adenocarcinoma"},
        [0.096127, 0.057582, 0.152389, 0.089120, 0.031343, 0.017486],
    ),
    "man of 72": (
        {"age": "72", "chemotherapy": "yes", "stage": "III", "histology": "adenocarcinoma"},
        [0.644278, 0.614007, 0.766783, 0.721368, 0.186134, 0.162046],
    ),
    "man of 80": (
        {"age": "80", "chemotherapy": "yes", "stage": "IV", "margin": "R1-R2", "reoperation": "yes"},
        [0.942246, 0.933218, 0.972219, 0.961418, 0.299329, 0.280635],
    ),
}


def dead_and_of_cancer(answers, survived, at):
    (row,) = outlook_json(outlook_of("oesophageal", answers, survived=survived, times=(at,)))["tables"]["risk"]
    return row["dead"], row["dead_by_cause"]["cancer"]


@pytest.mark.parametrize("who", OESOPHAGEAL)
def test_oesophageal_values(who):
    changes, expected = OESOPHAGEAL[who]
    got = [dead_and_of_cancer(PAPER_PATIENT | changes, *span) for span in ((1, 3), (1, 5), (3.5, 4.5))]
    assert_close("oesophageal", who, got, expected, 5e-7)


def test_the_papers_own_patient_is_within_the_rounding_of_its_coefficients():
    assert dead_and_of_cancer(PAPER_PATIENT, 1, 3) == pytest.approx((0.304, 0.217), abs=0.0015)
    assert dead_and_of_cancer(PAPER_PATIENT, 2.5, 3) == pytest.approx((0.058, 0.037), abs=0.0005)


@pytest.mark.parametrize(
    ("kind", "answers"),
    [
        ("oesophageal", PAPER_PATIENT),
        ("predict-breast-3.1", BREAST_PATIENT),
        *((kind, LOCAL_PATIENT) for kind in ("cox", "cox_each", "cox_net", "strata")),
    ],
)
def test_each_year_survived_shows_what_the_calculator_would_then_say(kind, answers):
    milestones = outlook_of(kind, answers, survived=2, at=5).milestones
    assert len(milestones) >= 4
    for survived, risk in milestones:
        assert risk == pytest.approx(
            outlook_of(kind, answers, survived=survived, times=(5,)).risks.total[-1], abs=1e-12
        )


def test_the_headline_names_both_clocks():
    assert sentences.headline(outlook_of("oesophageal", PAPER_PATIENT, survived=2.5, times=(3,))) == (
        "Of 100 people like this who are alive 2 years 6 months after surgery, about 94 are expected to be alive "
        "6 months later (3 years after surgery) and about 6 to have died: 4 of the cancer and 2 of something else."
    )


@pytest.mark.parametrize(
    ("changes", "options", "reason"),
    [
        ({}, {"survived": 0.99}, "already survived 1 year"),
        ({}, {"survived": 5}, "no further than 5 years"),
        ({}, {"survived": -1}, "less than zero"),
        ({}, {"survived": 2, "times": (5.01,)}, "no further"),
        ({}, {"survived": 2, "times": (1.5,)}, "comes before"),
        ({"age": "90.5"}, {"survived": 2}, "30 to 90"),
        ({"age": "nan"}, {"survived": 2}, "not a number"),
        ({"stage": "V"}, {"survived": 2}, "cannot be"),
        ({"margin": " "}, {"survived": 2}, "missing for margin"),
    ],
)
def test_what_the_model_cannot_answer_is_refused(changes, options, reason):
    with pytest.raises(Refusal, match=reason):
        outlook_of("oesophageal", PAPER_PATIENT | changes, **options)


def test_input_as_people_type_it_gives_the_same_figures():
    clean = outlook_of("oesophageal", PAPER_PATIENT | {"age": "65.5"}, survived=1)
    typed = {"age": " 65,5", "sex": "MALE", "stage": "0–i", "histology": "Squamous cell", "margin": "r0 "}
    assert (
        outlook_of("oesophageal", PAPER_PATIENT | typed, survived=1).risks.by_outcome == clean.risks.by_outcome
    ).all()


def test_a_cause_never_falls_by_rounding_alone():
    # Each row by itself would round the second cause to 1 and then to 0.
    assert hundred_people(np.array([[0.003, 0.0035], [0.009, 0.0055]])) == [(99, 1, 0), (99, 1, 0)]


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [(0.3, 0.26, "4 more"), (0.26, 0.3, "4 fewer"), (0.1051, 0.1049, "under 1 more"), (0.2, 0.2, "no change")],
)
def test_changes_in_words(before, after, words):
    assert change_words(before, after) == words


def test_predict_shows_what_each_treatment_adds():
    outlook = outlook_of("predict-breast-3.1", BREAST_PATIENT)
    alive = [100 * (1 - step.total[outlook.place]) for step in outlook.benefits]
    assert alive == pytest.approx([89.52, 91.72, 92.79], abs=0.005)
    assert [row[1:] for row in grids.treatment_benefits(outlook).rows[1:]] == [
        ("90", ""),
        ("92", "2 more"),
        ("93", "1 more"),
    ]
    assert "PREDICT 3.1" in record_note(outlook)


def test_a_net_harm_is_shown_as_one():
    old = {"age": "84", "size_mm": "5", "grade": "1", "nodes": "0", "hormone_years": "0"}
    outlook = outlook_of("predict-breast-3.1", BREAST_PATIENT | old)
    assert re.fullmatch(r"\d fewer", grids.treatment_benefits(outlook).rows[-1][-1])
    assert "fewer in 100 than with surgery alone" in sentences.follow_on(outlook)


def test_five_years_on_the_choices_part_only_after_ten_years():
    outlook = outlook_of("predict-breast-3.1", BREAST_PATIENT, survived=5, second_choice={"hormone_years": "10"})
    gain = outlook.risks.total - outlook.second.total
    assert np.abs(gain[outlook.grid <= 10]).max() < 1e-15
    assert (gain[outlook.grid > 10.01] > 0).all()


def test_a_treatment_outside_the_model_is_refused_and_an_idle_input_is_named():
    with pytest.raises(Refusal, match="only if ER-positive"):
        outlook_of("predict-breast-3.1", BREAST_PATIENT | {"er": "negative"})
    outlook = outlook_of("predict-breast-3.1", BREAST_PATIENT | {"er": "negative", "hormone_years": ""})
    assert "Ki-67 status is not used: no effect if ER-negative." in outlook.notes


def test_the_population_is_conditioned_on_the_same_time_survived():
    start = dt.date(2001, 1, 1)
    outlook = outlook_of("oesophageal", PAPER_PATIENT | {"age": "85"}, "us", survived=3, start_date=start)
    men = find_population("us").series_for("male")
    # He is 88.5 at the start of 2004, and each half year has its own age or its own year.
    cells = [(2004, 88), (2004, 89), (2005, 89), (2005, 90)]
    hazard = sum(men.hazards[men.years.index(year), age] for year, age in cells) / 2
    assert outlook.population[[0, -1]] == pytest.approx([1, math.exp(-hazard)], abs=3e-4)
    assert any("better survival than the general population" in caution for caution in outlook.cautions)
    assert outlook_of("oesophageal", PAPER_PATIENT, "us", survived=1).cautions == ()


def test_no_country_is_assumed(tmp_path):
    assert outlook_of("oesophageal", PAPER_PATIENT, survived=1).population is None
    with pytest.raises(Refusal, match="No life table has been chosen"):
        calculate(find_calculator("general-population", tmp_path), Consultation(answers={"age": "60", "sex": "male"}))


def test_the_population_calculator_agrees_with_the_life_table():
    outlook = outlook_of("general-population", {"age": "70", "sex": "female"})
    expected = find_population("us").expected_survival("female", 70.5, dt.date.today(), outlook.grid)
    np.testing.assert_allclose(1 - outlook.risks.total, expected, rtol=1e-12)


def words_of(outlook):
    plot = outlook_curve(outlook)
    return f"{outlook_text(outlook)} {record_note(outlook)} {plot.title} {plot.y.title}".lower()


def test_fine_gray_gives_no_survival():
    outlook = outlook_of("fine_gray", LOCAL_PATIENT, "us")
    assert not re.search("alive|restricted mean|general population", words_of(outlook))
    assert (outlook.mean, outlook.milestones, outlook_json(outlook)["tables"]["risk"][0]["alive"]) == (None, (), None)
    with pytest.raises(Refusal, match="from the start only"):
        outlook_of("fine_gray", LOCAL_PATIENT, survived=1)


def test_net_figures_say_so_wherever_they_stand():
    outlook = outlook_of("cox_net", LOCAL_PATIENT, "us", survived=1)
    titles = [grid.title for grid in (*grids.patient_grids(outlook), *grids.clinician_grids(outlook))]
    for words in (sentences.headline(outlook), outlook_curve(outlook).y.title, *titles):
        assert "if no other cause of death existed" in words.lower()
    assert not re.search("alive|restricted mean|general population", words_of(outlook))


def test_a_net_risk_of_all_deaths_or_of_the_others_says_which_deaths_it_counts():
    net = calculator_of("cox_net")
    for outcome, words in (("all", "died because of the illness"), ("other", "died of something other than the")):
        model = msgspec.structs.replace(net.model, outcomes=(outcome,))
        outlook = calculate(msgspec.structs.replace(net, model=model), Consultation(answers=LOCAL_PATIENT))
        assert words in sentences.headline(outlook)
        assert words in grids.by_year(outlook).rows[1][0].lower()


def test_years_from_now_count_from_the_very_day():
    outlook = outlook_of("oesophageal", PAPER_PATIENT, survived=2.55, ahead=2)
    assert outlook.risks.total[outlook.place] == pytest.approx(dead_and_of_cancer(PAPER_PATIENT, 2.55, 4.55)[0])
    assert "2 years later (4 years 6 months after surgery)" in sentences.headline(outlook)
    assert grids.by_year(outlook).rows[0][1:] == ("3", "4", "4.55", "5")
    too_far = outlook_of("oesophageal", PAPER_PATIENT, survived=3.5, ahead=2)
    assert (too_far.horizon, too_far.horizons) == ((5, None), ((4.5, 1), (4, None), (5, None)))


def test_a_few_weeks_ahead_are_not_rounded_up_to_months():
    outlook = outlook_of("oesophageal", PAPER_PATIENT, survived=5 - 32 / 365.25)
    assert "32 days later (5 years after surgery)" in sentences.headline(outlook)


def test_recurrence_is_never_plain_alive():
    words = words_of(outlook_of("recurrence", LOCAL_PATIENT, "us", survived=1))
    assert "alive without recurrence" in words
    assert not re.search("alive(?! without recurrence)", words)


def test_a_local_model_has_intervals_and_says_that_it_is_unvalidated_and_simulated():
    outlook = outlook_of("cox", LOCAL_PATIENT, survived=2)
    assert NEVER_VALIDATED in outlook.cautions
    assert "95% interval" in sentences.follow_on(outlook)
    assert record_note(outlook).startswith("Simulated data")
    checked = msgspec.structs.replace(
        outlook.calculator, validations=(Validation(cohort="B", external=True, summary="."),)
    )
    assert NEVER_VALIDATED not in calculate(checked, outlook.consultation).cautions


def test_a_stratum_stops_where_its_follow_up_does():
    assert outlook_of("strata", LOCAL_PATIENT).times[-1] == 6
    assert outlook_of("strata", LOCAL_PATIENT | {"stage": "early"}).times[-1] == 8


def test_an_empty_block_uses_its_own_model_and_not_the_reference_level():
    model = calculator_of("blocks").model
    empty, untreated = (outlook_of("blocks", NO_CONDITIONS | more, survived=1) for more in ({}, {"treated": "no"}))
    patient = {"age": 70.0, "sex": "male", "stage": "late", "comorbidity": "none", "treated": "no"}
    for outlook, variant in zip((empty, untreated), model.variants, strict=True):
        expected = variant.model.risk(patients_from([patient]), outlook.grid, 1)[0]
        np.testing.assert_allclose(outlook.risks.by_outcome, expected)
    assert ("Treatment", "left empty, so not used") in empty.inputs
    assert [row[0] for row in grids.other_models(empty).rows[1:3]] == ["Any cause", "Cancer-specific"]
    with pytest.raises(Refusal, match="not known until"):
        outlook_of("blocks", NO_CONDITIONS | {"treated": "no"}, survived=0.4)


@pytest.mark.parametrize(
    ("heart", "lung", "level"), [("no", "no", "none"), ("no", "yes", "mild"), ("yes", "no", "severe")]
)
def test_conditions_become_a_class(heart, lung, level):
    assert ("Comorbidity class", level) in outlook_of("blocks", LOCAL_PATIENT | {"heart": heart, "lung": lung}).inputs


def test_models_that_contradict_each_other_are_flagged():
    outlook = outlook_of("blocks", NO_CONDITIONS)
    overall, net, cancer, other = outlook.others()
    agreeing = (replace(overall, from_start=0.6), replace(net, from_start=0.5))
    agreeing += (replace(cancer, from_start=0.4), replace(other, from_start=0.2))
    assert "Caution" not in grids.other_models(replace(outlook, others=lambda: agreeing)).note
    at_odds = (replace(overall, from_start=0.45), *agreeing[1:])
    note = grids.other_models(replace(outlook, others=lambda: at_odds)).note
    assert "below overall survival" in note
    assert "add up to 60.0%" in note
