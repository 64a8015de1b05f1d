"""Small cohorts worked by hand."""

import datetime as dt

import msgspec
import pytest

from engine.analyses.overview import overview
from engine.cohort.choices import CohortChoices
from engine.cohort.default_wording import wording_of
from engine.cohort.loading import load_cohort
from engine.cohort.proposals import proposed_roles
from engine.errors import Refusal, Unanswered
from engine.progress import silent
from engine.results.display import samples_table
from engine.sheets.reading import read_sheet

TIMED = {"time": "years", "status": "status", "outcomes": {"alive": [0], "dead": [1]}}
LEAVE_OUT = {"problem_rows": "leave_out"}


@pytest.fixture
def load(tmp_path):
    def load(rows, **choices):
        (tmp_path / "a.csv").write_text(rows.replace(" / ", "\n"), encoding="utf-8")
        return load_cohort(msgspec.convert({"file": "a.csv", **choices}, CohortChoices), tmp_path, silent)

    return load


def problem_rows(cohort):
    return [problem.row for problem in cohort.source.problems]


def test_a_common_status_that_is_not_listed_is_never_dropped_or_counted_as_alive(load):
    with pytest.raises(Unanswered, match=r'"2" \(5\)'):
        load("years,status / 1,0 / 2,1" + " / 3,2" * 5, **TIMED, **LEAVE_OUT)
    assert len(load("years,status / 1,0 / 2,1" + " / 3,2" * 5, **TIMED, **LEAVE_OUT, unknown_outcomes=[2])) == 2


def test_a_stray_status_is_a_problem_row(load):
    with pytest.raises(Unanswered, match="Row 4"):
        load("years,status / 1,0 / 2,1.0 / 3,7", **TIMED)


def test_rows_with_one_id_that_disagree_are_all_problems(load):
    cohort = load("id,years,status / A,1,0 / B,2,1 / A,1,1 / C,3,0 / B,2,1", id="id", **TIMED, **LEAVE_OUT)
    assert (problem_rows(cohort), cohort.rows.tolist()) == ([2, 4, 6], [3, 5])


def test_a_row_pushed_sideways_by_a_separator_is_a_problem(load):
    cohort = load("years,status,x / 1,0,a / 2,1,0,b / 3,1,c / 4,1,d", **TIMED, **LEAVE_OUT)
    assert problem_rows(cohort) == [3]


def test_a_short_row_is_a_problem_unless_the_file_leaves_off_empty_ends(load):
    rows = "years,status,x,y" + " / 1,0,a,b" * 9 + " / 2,1,b"
    assert problem_rows(load(rows, **TIMED)) == []
    assert problem_rows(load(rows + " / 3,1,a,", **TIMED, **LEAVE_OUT)) == [11]


def test_a_remark_beside_the_table_is_no_problem(load):
    assert len(load("years,status, / 1,0, / 2,1,check this / 3,1,", **TIMED)) == 3


def test_impossible_times_and_entries(load):
    rows = "years,status,from / 5,1,2 / -1,0,0 / 2,1,3 / ,0,0 / 0,1,0 / 4,0,1"
    cohort = load(rows, entry="from", time_unit="years", **TIMED, **LEAVE_OUT)
    assert (problem_rows(cohort), cohort.person_years) == ([3, 4, 5], 6)


def test_a_unit_that_gives_centuries_is_refused(load):
    with pytest.raises(Refusal, match="unit"):
        load("years,status" + " / 900,1 / 20,0" * 5, **TIMED, **LEAVE_OUT)


def test_whole_ages_are_completed_years_and_a_year_and_month_give_their_middle(load):
    rows = "years,status,age,y,m / 1,0,60,2015,2 / 2,1,70,2016,"
    cohort = load(rows, age="age", start_year="y", start_month="m", **TIMED)
    assert (cohort.age.tolist(), cohort.column("age").values.tolist()) == ([60.5, 70.5], [60, 70])
    assert cohort.start.tolist() == [dt.date(2015, 2, 15), dt.date(2016, 7, 2)]


def test_age_and_year_come_from_dates_and_two_digit_births_precede_the_start(load):
    rows = "years,status,born,start / 1,0,13/01/24,13/01/2004 / 2,1,20/06/50,20/06/2010"
    cohort = load(rows, birth_date="born", start_date="start", date_order="dmy", **TIMED)
    assert cohort.column("age").values.tolist() == [80, 60]
    assert cohort.column("start_year").values.tolist() == [2004, 2010]


def test_status_and_cause_must_agree(load):
    rows = "years,status,cause / 1,Alive, / 2,Dead,C50.1 / 3,Dead,I21 / 4,Alive,C50 / 5,Dead,"
    outcomes = {"alive": ["Alive"], "cancer": ["C50"], "other": ["*"]}
    cohort = load(rows, time="years", status="status", cause="cause", outcomes=outcomes, **LEAVE_OUT)
    assert (cohort.status.tolist(), problem_rows(cohort)) == ([0, 1, 2], [5, 6])


def test_a_date_of_death_alone_needs_the_day_when_follow_up_closed(load):
    rows, roles = "start,died / 2020-01-01,2020-01-11 / 2020-01-01,", {"start_date": "start", "death_date": "died"}
    with pytest.raises(Refusal, match="followed_to"):
        load(rows, **roles)
    cohort = load(rows, **roles, followed_to="2020-01-31")
    assert (cohort.status.tolist(), (cohort.time * 365.25).round().tolist()) == ([1, 0], [10, 30])


def test_day_numbers_from_another_program_are_refused(load):
    with pytest.raises(Refusal, match="1968"):
        load("years,status,start / 1,0,19000 / 2,1,19500", start_date="start", **TIMED)


def test_sex_codes_are_asked_only_when_needed(load):
    rows = "years,status,sex / 1,0,2 / 2,1,1 / 3,1,9"
    with pytest.raises(Unanswered, match="sex_codes"):
        load(rows, sex="sex", **TIMED).coded_sex()
    assert load(rows, sex="sex", sex_codes={"male": 1, "female": [2]}, **TIMED).coded_sex().codes.tolist() == [1, 0, -1]
    with pytest.raises(Unanswered):
        load("years,status,sex / 1,0,H / 2,1,M", sex="sex", **TIMED).coded_sex()


def test_shaping_and_the_exclusion_flow(load):
    cohort = load(
        "years,status,age,Stage / 1,1,49,I / 2,1,50,II / 3,0,64,III / 4,1,65,IV / 5,0,30,I",
        bands={"band": {"column": "age", "cuts": [65, 50]}},
        merge={"stage": {"Early": ["I", "II"]}},
        order={"stage": ["IV", "III"]},
        reference={"stage": "early"},
        keep=[{"column": "age", "min": 31}],
        landmark=1.5,
        **TIMED,
    )
    band = cohort.column("band")
    assert (band.levels, band.codes.tolist()) == (("under 50", "50 to 64", "65 or more"), [1, 1, 2])
    assert cohort.column("stage").levels == ("Early", "IV", "III")
    assert [row["patients"] for row in samples_table(overview(cohort)).rows] == [1, 1, 3]


def test_a_misspelt_reference_level_is_refused(load):
    with pytest.raises(Refusal, match='Did you mean "Localized"'):
        load("years,status,stage / 1,0,Localized / 2,1,Distant", reference={"stage": "Localised"}, **TIMED)


def test_a_changed_file_is_noted(load):
    result = overview(load("years,status / 1,0 / 2,1", checksum="0" * 64, **TIMED))
    assert "has changed" in result.cautions[0]
    assert result.table("summary").rows == [{"n": 2, "deaths": 1, "person_years": 3, "mean_age": None}]


@pytest.mark.parametrize(
    ("status", "causes", "event_free"),
    [
        ("status", {"dead": [1]}, "alive"),
        ("status", {"cancer": [1], "other": [2]}, "alive"),
        ("death", {"event": [1]}, "alive"),
        ("status", {"cancer": ["Died of metastases"]}, "alive"),
        ("rfs", {"event": [1]}, "alive without recurrence"),
        ("status", {"recurrence_or_death": [1]}, "alive without recurrence"),
        ("recurrence", {"event": [1]}, "free of recurrence"),
        ("first_event", {"progression": ["pcm"], "death": ["death"]}, "alive without progression"),
        ("first_event", {"pcm": ["pcm"], "death": ["death"]}, "alive without the event"),
        ("status", {"event": [1]}, "free of the event"),
    ],
)
def test_only_an_outcome_known_to_be_death_is_worded_as_death(status, causes, event_free):
    choices = CohortChoices(file="", status=status, time="t", outcomes={"alive": [0], **causes})
    assert wording_of(choices).event_free == event_free


def test_wording_given_in_part_still_follows_the_outcome(load):
    choices = TIMED | {"outcomes": {"alive": [0], "recurrence": [1]}, "wording": {"start": "surgery"}}
    wording = load("years,status / 1,0 / 2,1", **choices).wording
    assert (wording.start, wording.event, wording.event_free) == ("surgery", "recurrence", "free of recurrence")


@pytest.mark.parametrize("sexes", ["H F", "Erkek KADIN", "E K", "М Ж", "muž žena", "Uomo Donna"])
def test_words_for_the_sexes(load, sexes):
    cohort = load("years,status,sex / 1,0,{} / 2,1,{}".format(*sexes.split()), **TIMED, sex="sex")
    assert cohort.coded_sex().codes.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("headings", "pair"),
    [
        ("rfs_days,rfs,chemo,nodes", ("rfs_days", "rfs")),
        ("pfs_months,pfs_status,os_status,os_months", ("os_months", "os_status")),
    ],
)
def test_a_time_is_proposed_with_its_own_status(tmp_path, headings, pair):
    (tmp_path / "a.csv").write_text(f"{headings}\n30,0,1,40\n41,1,0,50\n")
    roles = proposed_roles(read_sheet(tmp_path / "a.csv"))
    assert (roles["time"], roles["status"]) == pair


def test_a_study_end_leaves_out_those_whose_start_is_not_known(load):
    rows = "years,status,began / 5,1,2010-01-01 / 5,1, / 1,1,2010-01-01"
    cohort = load(rows, **TIMED, start_date="began", followed_to="2012-01-01")
    assert (cohort.rows.tolist(), cohort.status.tolist()) == ([2, 4], [0, 1])


def test_start_stop_rows_are_never_left_out_as_repeats(load):
    rows = "id,from_years,years,status / a,0,1,0 / a,1,4,1 / b,0,2,1 / c,0,2,0 / c,2,3,0"
    with pytest.raises(Refusal, match="several rows for a patient"):
        load(rows, **TIMED, **LEAVE_OUT, id="id", entry="from_years")
    assert load(rows, **TIMED, entry="from_years").person_years == 9
