"""Each sample file gives its stated outcome. The expected values were computed with R."""

import json

import numpy as np
import pytest
from msgspec.structs import replace

from engine.cohort.draft import first_draft
from engine.cohort.loading import load_cohort
from engine.cohort.meanings import with_meaning
from engine.curves.kaplan_meier import kaplan_meier
from engine.errors import Refusal, Unanswered
from engine.progress import silent
from tests.support import SAMPLES, SHARED, needs_shared

EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))
REAL = SHARED / "samples" / "cohorts" / "real"


def load(name, folder=SAMPLES, **answers):
    """With the roles and outcomes that the import screen proposes."""
    return load_cohort(replace(first_draft(folder / name, None, silent).choices, **answers), folder, silent)


def keys_asked(name, folder=SAMPLES, **answers):
    with pytest.raises(Unanswered) as asked:
        load(name, folder, **answers)
    return {question.key[0] for question in asked.value.questions}


def assert_values(cohort, name):
    expected = EXPECTED["values"][name]
    assert np.bincount(cohort.status, minlength=3).tolist() == [
        expected[k] for k in ("alive", "disease_deaths", "other_deaths")
    ]
    assert cohort.person_years == pytest.approx(expected["person_years"], abs=5e-5)
    survival = kaplan_meier(cohort.time, cohort.events()).at(np.array([1.0])).estimate[0]
    assert survival == pytest.approx(expected["at_years"]["1"]["survival"], abs=5e-7)


def assert_clean(cohort):
    assert_values(cohort, "clean")
    facts, columns = EXPECTED["clean_facts"], [n for n in cohort.source.columns if n not in ("age", "start_year")]
    assert cohort.age.mean() == pytest.approx(facts["mean_age"], abs=5e-7)
    assert [str(cohort.start.min()), str(cohort.start.max())] == [facts["first_surgery"], facts["last_surgery"]]
    assert cohort.column(columns[-2]).values.mean() == pytest.approx(facts["lab_mean"], abs=5e-7)
    assert cohort.column(columns[-3]).counts.tolist() == [19, 16, 14, 11]
    assert cohort.column(columns[-4]).counts.tolist() == [17, 17, 18, 8]
    assert cohort.coded_sex().counts.tolist() == [46, 14]
    ids = cohort.column(columns[0])
    assert ids.levels[ids.codes[0]] in ("000025", "25")
    assert cohort.source.problems == ()
    assert (cohort.wording.start, cohort.wording.event) == ("surgery", "death")


@pytest.mark.parametrize(
    "name",
    [name for name, file in EXPECTED["files"].items() if file["outcome"] in ("reference", "same as clean")],
)
def test_forms_that_need_no_question(name):
    assert_clean(load(name))


def test_exchanged_days_and_months():
    assert keys_asked("07_day_month_swapped.xlsx") == {"day_month_swapped"}
    assert_clean(load("07_day_month_swapped.xlsx", day_month_swapped=True))


def test_hidden_rows():
    assert keys_asked("10_filtered_rows.xlsx") == {"hidden_rows"}
    assert_clean(load("10_filtered_rows.xlsx", hidden_rows="include"))
    assert_values(load("10_filtered_rows.xlsx", hidden_rows="leave_out"), "visible_rows")


def test_formulas_that_were_never_calculated():
    with pytest.raises(Refusal, match=r'"last_contact_date".*never calculated'):
        load("11_formulas_not_calculated.xlsx")


def test_hand_typed_cells():
    cohort = load("16_hand_typed.xlsx")
    assert_values(cohort, "clean")
    assert [problem.row for problem in cohort.source.problems] == [11, 29, 52]
    assert [len(cohort.column(name).levels) for name in ("sex", "status", "stage")] == [2, 3, 4]
    assert cohort.rows[cohort.column("comorbidity").missing].tolist() == [15, 38]
    with pytest.raises(Unanswered, match="rows 6, 21 and 43"):
        cohort.column("cystatin_c_mg_l")
    answered = load("16_hand_typed.xlsx", missing_codes={"cystatin_c_mg_l": (999,)})
    assert len(answered.complete(["cystatin_c_mg_l", "comorbidity"])) == 52


@pytest.mark.parametrize("disease", [("C15", "C16"), ("C15-C16",)])
def test_date_of_death_and_icd_codes(disease):
    assert keys_asked("17_death_date_and_icd.xlsx") == {"outcomes"}
    assert_clean(load("17_death_date_and_icd.xlsx", outcomes={"cancer": disease, "other": ("*",)}))


def test_status_codes_and_a_time_without_a_unit():
    assert keys_asked("trap_1_status_1_2.csv") == {"outcomes", "time_unit"}
    cohort = load("trap_1_status_1_2.csv", outcomes={"alive": (2,), "dead": ("1",)}, time_unit="months")
    assert (cohort.events().sum(), cohort.person_years) == (39, pytest.approx(286.075))


def test_impossible_rows():
    assert keys_asked("trap_3_impossible_rows.csv") == {"problem_rows"}
    cohort = load("trap_3_impossible_rows.csv", problem_rows="leave_out")
    assert [problem.row for problem in cohort.source.problems] == [4, 15, 17, 29, 43, 52, 62]
    assert_values(cohort, "usable_rows")


@pytest.mark.parametrize(
    "name", [name for name in EXPECTED["files"] if name.startswith("trap") and name[5] not in "13"]
)
def test_traps_that_concern_the_analyses_import_whole(name):
    assert_values(load(name), EXPECTED["files"][name]["values"])


@needs_shared
def test_published_heart_failure_file():
    name = "heart_failure_S1Data.csv"
    assert keys_asked(name, REAL) == {"outcomes", "time_unit"}
    cohort = load(name, REAL, outcomes={"alive": (0,), "dead": (1,)}, time_unit="days")
    assert (len(cohort), cohort.events().sum(), cohort.person_years * 365.25) == (299, 96, pytest.approx(38948))
    with pytest.raises(Unanswered, match="sex_codes"):
        cohort.coded_sex()


@needs_shared
def test_published_colon_file():
    cohort = load("colon_cptac_data_clinical_patient.txt", REAL, problem_rows="leave_out")
    assert [problem.row for problem in cohort.source.problems] == list(range(108, 116))
    assert (len(cohort), cohort.events().sum(), cohort.person_years * 12) == (102, 8, pytest.approx(2853))


@needs_shared
def test_published_kidney_file():
    choices = first_draft(REAL / "kidney_pone.0199920.s002.xlsx", None, silent).choices
    cohort = load_cohort(with_meaning(with_meaning(choices, "0", "alive"), "1", "event"), REAL, silent)
    assert (len(cohort), cohort.events().sum(), cohort.person_years * 12) == (491, 56, pytest.approx(40785))
    assert [cohort.column(name).missing.sum() for name in ("TriglyceridesBaseline", "HgbA1C")] == [6, 15]
    assert cohort.wording.event_free == "free of kidney disease"
