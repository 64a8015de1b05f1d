import datetime as dt
import json
import math
import re
import shutil
from pathlib import Path

import msgspec
import numpy as np
import pytest

from engine.analyses.population import PopulationRequest
from engine.analyses.study import read_study
from engine.analyses.workspace import Workspace
from engine.errors import Cancelled, Refusal, Unanswered
from engine.population.layout import Layout
from engine.population.matching import Matching
from engine.prediction.life_table import LifeTable
from engine.prediction.life_table_library import add_life_table
from engine.progress import silent
from engine.results.display import result_text
from engine.results.small_counts import as_shared
from tests.population_support import patients, random_patients, series_of, table_with
from tests.reference.cases import assert_close
from tests.support import REFERENCE, SAMPLES, column, run_analyses


class OneCohort:
    path = Path

    def cohort(self, name, progress):
        return random_patients(50, seed=2)


def run(cohort, **options):
    return run_analyses(cohort, {"kind": "population", "life_table": "us", **options}).result


def run_study(folder, cohort, analysis, progress=silent):
    (folder / "study.toml").write_text(
        f"format = 1\n[cohort]\n{cohort}\n[[analysis]]\nname = 'a'\nkind = 'population'\n{analysis}", encoding="utf-8"
    )
    study = read_study(folder / "study.toml")
    return Workspace(study).findings(study.analyses[0], progress).result


@pytest.fixture
def constant():
    return add_life_table(table_with(0.1))


def test_a_study_file_gives_the_reference_values(tmp_path):
    known = json.loads((REFERENCE / "expected" / "expected_survival.json").read_text())
    case = next(case for case in known if case["id"] == "colon_finland_localised_by_sex")
    for name in ("colon.csv", "lifetable_finland.csv"):
        shutil.copy(REFERENCE / "data" / name, tmp_path)
    cohort = """file = 'colon.csv'
        age = 'age'
        sex = 'sex'
        start_date = 'diagnosis_date'
        end_date = 'exit_date'
        status = 'status'
        outcomes = { alive = ['alive', 'lost'], dead = ['dead_cancer', 'dead_other'] }"""
    analysis = """life_table = 'lifetable_finland.csv'
        group = 'sex'
        times = [1, 2, 5, 10, 15]
        expected = 'hakulinen'
        closing_date = 1995-12-31
        keep = [{ column = 'stage', values = ['localised'] }]"""
    result, groups = run_study(tmp_path, cohort, analysis), case["expected"]["groups"]
    order = column(result, "smr", "group")
    assert sorted(order) == ["female", "male"]
    for key in ("observed", "ederer1", "ederer2", "hakulinen"):
        expected = [groups[name]["curve"][key] for name in order]
        assert_close("expected_survival", case["id"], column(result, "survival", key), expected, 1e-9, 1e-7)
    assert column(result, "smr", "expected") == pytest.approx([groups[name]["expected_deaths"] for name in order])


def test_five_patients_whom_the_tables_do_not_cover(tmp_path):
    countries = ("Sweden", "Republic of Korea", "Germany")
    tables = [
        LifeTable(
            title=name, series=tuple(series_of(0.05, s, ages=range(111), country=name) for s in ("male", "female"))
        )
        for name in countries
    ]
    cohort = f"""file = '{SAMPLES / "trap_8_life_table_gaps.csv"}'
        birth_date = 'birth_date'
        start_date = 'surgery_date'
        end_date = 'last_contact_date'
        status = 'status'
        sex = 'sex'
        country = 'country'
        outcomes = {{ alive = ['Alive'], cancer = ['Died of cancer'], other = ['Died of other cause'] }}"""
    analysis = f"life_table = {[add_life_table(table) for table in tables]}\n"
    with pytest.raises(Unanswered) as stop:
        run_study(tmp_path, cohort, analysis)
    for words in ["Row 7: no country", 'Row 19: .*"Sweden"', "Row 25: aged over 110", "Row 35: sex", "Row 50: no age"]:
        assert stop.match(words)
    result = run_study(tmp_path, cohort, f"{analysis}unmatched = 'leave_out'\nspellings = {{ Sverige = 'Sweden' }}")
    assert result.samples[0].used == 57
    assert any(caution.startswith("3 patients could not be matched") for caution in result.cautions)
    assert sorted(column(result, "unmatched", "row")) == [7, 25, 35, 50]


def test_by_hand_under_a_constant_hazard(constant):
    cohort = patients([1, 2, 3, 4], [1, 0, 1, 0], 60.5, "2003-05-01", "male")
    result = run(cohort, life_table=constant, times=[2, 4, 6], show="relative", survived=2)
    assert column(result, "survival", "ederer1") == pytest.approx(np.exp([-0.2, -0.4, -0.6]))
    for key in ("observed", "ederer2", "pohar_perme", "pohar_perme_se"):
        assert math.isnan(column(result, "survival", key)[2])
    assert result.table("smr").rows[0]["estimate"] == pytest.approx(2)
    lived, expected = 1 + 2 * 0.75 + 0.375, 10 * (1 - math.exp(-0.4))
    assert result.table("years_lost").rows[0]["estimate"] == pytest.approx(expected - lived, abs=1e-5)
    assert column(result, "conditional", "relative")[0] == pytest.approx(0.5 * math.exp(0.2))
    crude = result.table("crude").rows[1]
    assert (crude["other"], crude["disease"]) == pytest.approx((0.1 * lived, 0.625 - 0.1 * lived))


def test_survival_above_100_per_cent_is_shown_with_a_caution(constant):
    result = run(patients([5] * 20, 0, 60.5, "2003-05-01", "male"), life_table=constant, times=[5])
    assert column(result, "survival", "pohar_perme") == pytest.approx([math.exp(0.5)], rel=1e-3)
    assert any("above 100%" in caution for caution in result.cautions)


def test_a_period_counts_only_its_own_follow_up(constant):
    # Deaths on the day before the period, on its first and last days, and on the day after.
    days = np.array([364, 365, 729, 730])
    cohort = patients(days / 365.25, 1, 60.5, "2001-01-01", "male")
    result = run(cohort, life_table=constant, period=[2002, 2002], times=[1])
    assert result.table("smr").rows[0]["observed"] == 2
    assert result.table("smr").rows[0]["expected"] == pytest.approx(0.1 * (1 + 365 + 365) / 365.25)
    assert any("Nobody was followed until 1 year" in caution for caution in result.cautions)


def test_survival_is_not_given_from_the_start_when_nobody_was_seen_then(constant):
    cohort = patients([3, 4, 6, 6], [1, 0, 0, 0], 60.5, "2001-01-01", "male", entry=np.array([2, 2, 2, 2.5]))
    result = run(cohort, life_table=constant, times=[1, 5], show="relative", survived=1)
    assert result.headline.startswith("Among those alive after 2 years: 5 years after")
    for key, later in {"observed": 0.75, "ederer2": math.exp(-0.3), "relative": 0.75 * math.exp(0.3)}.items():
        assert column(result, "survival", key) == pytest.approx([np.nan, later], nan_ok=True)
    assert np.isnan([column(result, "survival", "pohar_perme")[0], *column(result, "conditional", "relative")]).all()


def test_a_gap_in_observation_is_pointed_out(constant):
    cohort = patients([1, 6], 0, 60.5, "2001-01-01", "male", entry=np.array([0, 2.0]))
    result = run(cohort, life_table=constant, times=[5])
    assert any("Nobody was under observation" in caution for caution in result.cautions)
    assert math.isnan(column(result, "survival", "observed_lower")[0])


def test_a_report_that_hides_small_counts_says_nothing_of_the_one_patient():
    result = run(patients([1.37] * 9, 0, 87.3, "2012-07-01", "female"), show="patient", patient_row=3, times=[1])
    assert "female, aged 87.3" in result_text(result)
    assert [table.name for table in result.tables] == ["patient"]
    assert not re.search(r"87\.3|female|women|2012|row 3", result_text(as_shared(result, hide_small_counts=True)))


def test_five_year_net_survival_by_year_of_diagnosis(constant):
    year, dies = np.repeat(np.arange(1980, 2010), 4), np.tile([True, False, False, False], 30)
    time = np.where(year == 2009, 2, np.where(dies & (year > 1980), 1, 6))
    cohort = patients(time, dies, 60.5, "2001-01-01", "male", columns={"year": year})
    result = run(cohort, life_table=constant, show="relative", group="year", times=[5])
    (points,) = result.figures[0].marks
    assert points.x.tolist() == list(range(1980, 2009))
    assert points.y == pytest.approx(math.exp(0.5) * np.where(points.x > 1980, 0.75, 1), rel=1e-3)
    assert re.search(
        r"By year, net survival at 5 years was between 123.\d% for \d+ and 164.\d% for 1980", result.headline
    )


def test_progress_never_goes_back():
    shares = []
    request = PopulationRequest(name="a", life_table="us", show="relative", group="arm", standard="icss1")
    request.run(OneCohort(), lambda done, _: shares.append(done))
    assert shares == sorted(shares)
    assert 0.5 < shares[-1] <= 1


def test_conditional_net_survival_is_the_ratio_and_equals_a_landmark():
    cohort = random_patients(400, seed=1)
    result = run(cohort, times=[2, 5], survived=2)
    earlier, later = column(result, "survival", "pohar_perme")
    assert column(result, "conditional", "pohar_perme") == pytest.approx([later / earlier])
    assert column(run(cohort, times=[5], landmark=2), "survival", "pohar_perme") == pytest.approx([later / earlier])


def test_shifting_ages_equals_an_older_cohort():
    young, old = (patients([3, 6, 8], 1, np.array([50.5, 61.2, 70]) + s, "2001-03-01", "male") for s in (0, 15))
    shifted = run(young, show="methods", times=[5]).table("age_shift").rows
    older = run(old, show="methods", times=[5]).table("methods").rows[0]
    assert [row["shift"] for row in shifted] == [-15, 0, 15]
    for key in ("median_age", "own_age", "own_age_and_year", "ederer2"):
        assert shifted[2][key] == pytest.approx(older[key])


def test_an_empty_age_group_cannot_be_standardised():
    result = run(patients([6] * 4, 0, [40, 50, 60, 70], "2001-03-01", "male"), standard="icss1", times=[5])
    assert math.isnan(column(result, "standardised", "pohar_perme")[0])
    assert any("75 and over" in caution for caution in result.cautions)


def test_one_patient_is_shown_piece_by_piece():
    cohort = patients([1, 2], 0, [40, 109.75], "2022-07-01", "female")
    rows = run(cohort, show="patient", patient_row=3).table("patient").rows
    assert [(row["from"], row["age"], row["table_age"], row["table_year"]) for row in rows] == [
        ("2022-07-01", 109, 109, 2022),
        ("2022-09-30", 110, 110, 2022),
        ("2023-01-01", 110, 110, 2022),
        ("2023-09-30", 111, 110, 2022),
        ("2024-01-01", 111, 110, 2022),
    ]
    assert rows[-1]["expected"] == pytest.approx(math.exp(-0.25 * rows[0]["hazard"] - 1.75 * rows[1]["hazard"]))


@pytest.mark.parametrize("show", ["expected", "relative", "methods"])
@pytest.mark.parametrize("count", [1, 2, 40])
@pytest.mark.parametrize("expected", ["ederer2", "ederer1", "hakulinen", "yearly"])
def test_small_cohorts_give_a_readable_result(show, count, expected):
    options = {"group": "arm", "times": [0, 0.5, 3, 50], "standard": "icss2", "intervals_per_year": 2, "survived": 1}
    text = result_text(run(random_patients(count, seed=0), show=show, expected=expected, **options))
    assert not re.search(r"\b(nan|inf)\b", text)


def test_patients_followed_for_no_time_give_no_ratio():
    result = run(patients([0, 0], [1, 0], 60, "2005-01-01", "male"), show="relative")
    assert math.isnan(result.table("smr").rows[0]["estimate"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"life_table": "sweden"}, "no life table or file named"),
        ({"life_table": "sweden.csv"}, "no file"),
        ({"life_table": []}, "No life table is chosen"),
        ({"life_table": ["us", "us-nchs"]}, "both cover"),
        ({"country": "Sweden"}, "no rates for"),
        ({"period": [2005, 2003]}, "earlier year first"),
        ({"period": [2005, 2006], "expected": "hakulinen"}, "followed from the start"),
        ({"show": "patient", "patient_row": 1}, "holds no patient"),
        ({"landmark": 2, "times": [1]}, "before the landmark"),
        ({"followed_to": dt.date(1990, 1, 1)}, "No patients are left"),
    ],
)
def test_what_cannot_be_done_is_refused(options, words):
    with pytest.raises(Refusal, match=words):
        run(random_patients(50, seed=2), **options)


def test_it_can_be_cancelled():
    def cancel(done, doing):
        raise Cancelled

    with pytest.raises(Cancelled):
        PopulationRequest(name="a", life_table="us").run(OneCohort(), cancel)


def test_the_request_holds_every_answer_that_can_be_asked_for():
    own = {field.name: field.type for field in msgspec.structs.fields(PopulationRequest)}
    for field in (*msgspec.structs.fields(Layout), *msgspec.structs.fields(Matching)):
        assert own[field.name] == field.type
