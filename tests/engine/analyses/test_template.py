from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from engine.columns import Labels, take
from engine.errors import Refusal, Unanswered
from engine.fitting.templates.mapping import with_columns
from engine.fitting.templates.recipe import find_template
from engine.prediction.calculator_file import read_calculator, save_calculator
from engine.prediction.outlook.calculation import calculate
from engine.prediction.outlook.snapshot import Consultation
from engine.progress import silent
from tests.simulated_registry import simulated_cohort
from tests.support import column_of, run_analyses

BASE = ["age", "sex", "stage", "location", "comorbidity"]
HEALTH = ["bmi", "metabolic_syndrome", "smoking", "drinking", "activity"]
TREATMENT = ["surgery", "chemotherapy", "radiotherapy"]
NO_BLOCKS = dict.fromkeys(HEALTH + TREATMENT, "")
TIMES = np.array([2.0, 5.0])
CONDITIONS = [item.name for item in find_template("gastric", None).conditions]


@cache
def registry():
    return simulated_cohort(4000)


def changed(**columns):
    return with_columns(registry(), {name: column_of(values) for name, values in columns.items()})


def template(cohort, **options):
    return run_analyses(cohort, {"kind": "template", **options})


@cache
def whole():
    return template(registry())


def eligible(cohort):
    return cohort.take(cohort.column("age").values >= 31)


@pytest.mark.parametrize(
    ("extra", "landmark"), [([], None), (HEALTH, None), (TREATMENT, 0.5), (HEALTH + TREATMENT, 0.5)]
)
def test_each_combination_of_blocks_is_the_model_an_analyst_would_fit(extra, landmark):
    cohort, model = eligible(registry()), whole().calculator.model
    patients = take(cohort.patients(BASE + extra), slice(20))

    def by_hand(kind, cause):
        table = {"kind": kind, "cause": cause, "predictors": BASE + extra, "landmark": landmark}
        return run_analyses(cohort, table).fit.model

    expected = by_hand("cox", "each").risk(patients, TIMES, 1.0)
    np.testing.assert_allclose(model.risk(patients, TIMES, 1.0), expected, rtol=1e-7)
    ((variant, _),) = model.variants_for(patients, 1.0)
    others = [("cox", "all"), ("cox", "cancer"), ("fine_gray", "cancer"), ("fine_gray", "other")]
    for detail, other in zip(variant.details, (by_hand(*pair) for pair in others), strict=True):
        assert detail.model.meaning is other.meaning
        np.testing.assert_allclose(detail.model.risk(patients, TIMES), other.risk(patients, TIMES), rtol=1e-7)


def test_the_calculator_reopens_and_says_when_treatment_is_known(tmp_path):
    save_calculator(whole().calculator, tmp_path / "gastric.sdcalc")
    calculator = read_calculator(tmp_path / "gastric.sdcalc")
    inputs = {item.name: item for item in calculator.inputs}
    assert list(inputs) == BASE + HEALTH + TREATMENT
    assert (inputs["age"].maximum, inputs["surgery"].known_at, inputs["bmi"].known_at) == (85, 0.5, 0)
    assert "not what treatment does" in inputs["surgery"].help
    assert len(whole().result.table("fit").rows) == 20
    assert calculator.origin.simulated
    assert whole().result.simulated


def test_each_exclusion_is_counted():
    cohort, place = registry(), np.arange(4000)
    ids = Labels(np.maximum(place, 2), tuple(map(str, place)))
    cohort = changed(patient_id=ids, dco=(place >= 2) & (place < 10), age=np.where(place < 20, 30.9, 31 + place % 50))
    findings = template(cohort, columns=NO_BLOCKS, years=[2015, 2030], keep_unknown=False)
    counts = {row["reason"]: row["n"] for row in findings.result.table("exclusions").rows}
    stage = cohort.column("stage")
    known = stage.codes != stage.levels.index("Unknown")
    assert counts["More than one record"] == 3
    assert counts["SEER stage unknown"] == (~known[3:]).sum()
    assert counts["Known from a death certificate only"] == known[3:10].sum()
    assert counts["Aged 30 or under"] == known[10:20].sum()
    assert counts["Started outside 2015 to 2030"] == (known & (cohort.start < np.datetime64("2015")))[20:].sum()
    assert findings.calculator.origin.patients == 4000 - sum(counts.values())
    assert "Unknown" not in [choice.value for choice in findings.calculator.inputs[2].choices]


def with_conditions():
    random, other = np.random.default_rng(5), registry().status == 2
    shares = [np.where(other, 0.04 + 0.015 * place, 0.06) for place in range(13)]
    return changed(**{name: random.random(4000) < share for name, share in zip(CONDITIONS, shares, strict=True)})


def test_conditions_are_weighted_by_other_cause_death_and_become_tick_boxes():
    cohort = eligible(with_conditions())
    calculator = template(with_conditions(), columns=NO_BLOCKS).calculator
    (score,) = calculator.model.scores
    table = {"kind": "cox", "cause": "other", "predictors": ["age", "sex", *CONDITIONS]}
    coefficients = run_analyses(cohort, table).fit.estimates[0].values[2:]
    assert list(score.weights.values()) == pytest.approx(np.maximum(coefficients, 0))
    assert [item.name for item in calculator.inputs if getattr(item, "tick_box", False)] == CONDITIONS
    answers = {name: Labels(cohort.column(name).values.astype(int), ("0", "1")) for name in CONDITIONS}
    none, *thirds = score.classes(answers).counts
    assert none == (sum(answer.codes for answer in answers.values()) == 0).sum()
    totals = sum(weight * answers[name].codes for name, weight in score.weights.items())
    totals = totals[sum(answer.codes for answer in answers.values()) > 0]
    for cut, share, reached in zip(score.cuts, (1 / 3, 2 / 3), np.cumsum(thirds)[:2] / sum(thirds), strict=True):
        assert (totals < cut - 1e-9).mean() < share <= reached  # patients with one score stay in one class

    def other_risk(*ticked):
        patient = {"age": "70", "sex": "Male", "stage": "Localized", "location": "Lower"}
        patient |= {name: "yes" if name in ticked else "no" for name in CONDITIONS}
        return calculate(calculator, Consultation(answers=patient, times=(5.0,))).risks.by_outcome[-1, 1]

    assert other_risk(*CONDITIONS[-2:]) > 2 * other_risk()


def test_cut_points_can_be_edited():
    assert template(with_conditions(), columns=NO_BLOCKS, cuts=[0.4, 1]).calculator.model.scores[0].cuts == (0.4, 1)
    with pytest.raises(Refusal, match="empty"):
        template(with_conditions(), columns=NO_BLOCKS, cuts=[50, 60])


def test_codes_are_asked_about_and_never_guessed():
    cohort = changed(chemotherapy=registry().column("chemotherapy").codes + 1)
    options = {"columns": dict.fromkeys(HEALTH, ""), "block_landmark": 1}
    with pytest.raises(Unanswered) as asked:
        template(cohort, **options)
    assert [question.key for question in asked.value.questions] == [("levels", "chemotherapy", c) for c in "12"]
    calculator = template(cohort, levels={"chemotherapy": {"1": "no", "2": "yes"}}, **options).calculator
    assert [(choice.value, choice.label) for choice in calculator.inputs[-2].choices] == [("1", "No"), ("2", "Yes")]
    assert calculator.model.known_at("treatment") == 1


def test_missing_values_in_a_block_leave_the_base_models_whole_and_measurements_are_banded():
    bmi = np.random.default_rng(1).integers(17, 35, 4000).astype(float)
    bmi[:1000] = np.nan
    findings = template(changed(bmi=bmi), columns=dict.fromkeys(TREATMENT, ""))
    sizes = {row["blocks"]: row["n"] for row in findings.result.table("fit").rows}
    assert sizes == {"base": len(eligible(registry())), "base + health": (eligible(registry()).lines >= 1000).sum()}
    banded = np.array(["under_20", "20_to_25", "25_to_30", "30_or_more", None])[np.digitize(bmi, [20, 25, 30, 99])]
    same = template(changed(bmi=banded), columns=dict.fromkeys(TREATMENT, ""))
    assert findings.result.table("coefficients").rows == same.result.table("coefficients").rows


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"template": "gastirc"}, 'mean "gastric"'),
        ({"columns": {"stag": "stage"}}, 'mean "stage"'),
        ({"columns": {"stage": "location"}}, "two variables"),
        ({"columns": {"age": "patient_id"}}, "needs numbers"),
        ({"levels": {"stage": {"Distant": "far"}}}, 'no level "far"'),
        ({"cuts": [1, 2]}, "ready-made"),
    ],
)
def test_a_wrong_mapping_is_refused(options, named):
    with pytest.raises(Refusal, match=named):
        template(registry(), **options)


def test_one_cause_is_not_enough():
    with pytest.raises(Refusal, match="one outcome only"):
        template(replace(registry(), status=np.minimum(registry().status, 1), causes=("dead",)))


def test_a_registry_can_write_its_own(tmp_path):
    file = tmp_path / "own.toml"
    text = 'format = 1\ntitle = "Own"\nfor_whom = "Anyone."\n[[variable]]\nname = "age"\nlabel = "Age"\nknots = 3\n'
    file.write_text(text)
    rows = template(registry(), template=str(file)).result.table("ratios").rows
    assert [row["term"] for row in rows] == ["age:s1", "age:s2"]
    for wrong, named in [
        (text + '[[variable]]\nname = "sex"\nlabel = "Sex"\nblock = "late"', "not defined"),
        (text + "colour = 1", "colour"),
        (text.replace('"age"', '"grade"').replace('"Age"', '"Grade"'), "No column was found"),
    ]:
        file.write_text(wrong)
        with pytest.raises(Refusal, match=named):
            template(registry(), template=str(file))


def relabelled(name, level, which):
    """The registry with these patients, and nobody else, at a level."""
    labels = registry().column(name)
    code = labels.levels.index(level)
    others = np.where(labels.codes == code, (code + 1) % len(labels.levels), labels.codes)
    return changed(**{name: Labels(np.where(which, code, others), labels.levels)})


def first_of(which, count=12):
    which = which & (registry().column("age").values >= 31)
    return which & (np.cumsum(which) <= count)


def choices(calculator, name):
    return [choice.value for item in calculator.inputs if item.name == name for choice in item.choices]


SURVIVORS = first_of((registry().status == 0) & (registry().time > 1))
PATIENT = {"age": "70", "sex": "Male", "stage": "Localized", "location": "Lower", "comorbidity": "None"}


def test_a_block_level_without_deaths_is_not_offered_and_its_patients_stay_in_the_base_models():
    findings = template(relabelled("surgery", "Endoscopic", SURVIVORS))
    assert "Endoscopic" not in choices(findings.calculator, "surgery")
    sizes, usual = ({r["blocks"]: r["n"] for r in each.result.table("fit").rows} for each in (findings, whole()))
    assert [usual[name] - size for name, size in sizes.items()] == [0, 0, 12, 12]
    (caution,) = [text for text in findings.result.cautions if "Endoscopic" in text]
    assert 'no deaths from "cancer" among the 12 patients' in caution
    assert caution in findings.calculator.about


def test_a_base_level_without_deaths_is_a_counted_exclusion():
    findings = template(relabelled("location", "Upper", SURVIVORS), columns=NO_BLOCKS)
    assert "Upper" not in choices(findings.calculator, "location")
    assert findings.result.table("exclusions").rows[-1]["n"] == 12
    assert findings.calculator.origin.patients == len(eligible(registry())) - 12


def test_a_level_that_only_a_block_cannot_estimate_gets_no_figures_with_that_block():
    early = [first_of((registry().status == cause) & (registry().time < 0.4), 3) for cause in (1, 2)]
    cohort = relabelled("location", "Upper", SURVIVORS | early[0] | early[1])
    calculator = template(cohort, columns=dict.fromkeys(HEALTH, "")).calculator
    patient, treatment = (
        PATIENT | {"location": "Upper"},
        {"surgery": "Total", "chemotherapy": "No", "radiotherapy": "No"},
    )
    assert 0 < calculate(calculator, Consultation(answers=patient, survived=1.0, times=(5.0,))).risks.total[-1] < 1
    with pytest.raises(Refusal, match="cannot give a sound estimate"):
        calculate(calculator, Consultation(answers=patient | treatment, survived=1.0, times=(5.0,)))


def test_an_input_left_with_one_choice_accepts_no_other():
    calculator = template(relabelled("radiotherapy", "Yes", SURVIVORS), columns=dict.fromkeys(HEALTH, "")).calculator
    assert choices(calculator, "radiotherapy") == ["No"]
    assert [variant.blocks for variant in calculator.model.variants] == [(), ("treatment",)]


def test_a_block_that_cannot_be_fitted_is_left_out_with_the_reason():
    findings = template(changed(radiotherapy=registry().column("chemotherapy")))
    assert [item.name for item in findings.calculator.inputs] == BASE + HEALTH
    assert any('no model with "First treatment"' in text and "repeats" in text for text in findings.result.cautions)


@pytest.mark.parametrize("cohort", [registry, with_conditions])
def test_a_refit_is_the_recipe_on_the_resample(cohort):
    options = {"columns": dict.fromkeys(HEALTH, "")}
    fit = template(cohort(), **options).fit
    counts = np.bincount(np.random.default_rng(2).integers(len(fit.cohort), size=len(fit.cohort)))
    counts = np.pad(counts, (0, len(fit.cohort) - len(counts)))
    resample = cohort().take(np.repeat(fit.cohort.lines, counts))
    resample = replace(resample, source=replace(resample.source, roles={"sex": "sex"}))  # copies are not duplicates
    refit, patients = fit.refit(counts.astype(float), silent), take(fit.cohort.patients(fit.columns), slice(30))
    assert refit.sound
    expected = template(resample, **options).calculator.model.risk(patients, TIMES, 1.0)
    np.testing.assert_allclose(refit.model.risk(patients, TIMES, 1.0), expected, rtol=1e-4)


@pytest.mark.parametrize("cohort", [registry, with_conditions])
def test_it_predicts_and_validates_on_its_own_cohort_as_it_stands(cohort):
    recipe, asked = {"kind": "template", "name": "t"}, {"model": "t", "times": [5]}
    fit = run_analyses(cohort(), recipe).fit
    (row,) = run_analyses(cohort(), recipe, {"kind": "predict", **asked}).result.table("survival").rows
    untreated = fit.cohort.patients(name for name in fit.columns if name not in TREATMENT)
    assert row["estimate"] == pytest.approx(1 - fit.model.risk(untreated, np.array([5.0])).sum(axis=2).mean())
    validated = run_analyses(cohort(), recipe, {"kind": "validate", "bootstrap": 3, **asked}).result
    assert "corrected for optimism" in validated.headline


def test_a_cohort_that_is_too_small_is_told_so():
    with pytest.raises(Refusal, match="With 60 patients, too few have each outcome"):
        run_analyses(simulated_cohort(60), {"kind": "template", "template": "gastric"})
