from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import resources
from engine.analyses.study import read_study
from engine.analyses.workspace import Workspace
from engine.arrays import DAY
from engine.cohort.cohort import SEXES
from engine.columns import Labels
from engine.errors import Refusal
from engine.progress import silent
from engine.results.display import result_json, result_text
from engine.results.figures import Dash, Guide, Line
from engine.trends.from_cohort import count_cohort
from tests.simulated_trends import simulate, two_cancers
from tests.support import make_cohort, run_analyses


def trends(cohort=None, **options):
    return run_analyses(cohort, {"kind": "trends", **options}).result


def table_of(result, name):
    return pd.DataFrame(result_json(result)["tables"][name])


@pytest.fixture
def grouped(tmp_path):
    two_cancers().to_csv(tmp_path / "grouped.csv", index=False)
    return {"file": str(tmp_path / "grouped.csv"), "filter": {"cancer": "Simulated A"}}


def patients(size=6000, closing="2019-12-31", seed=1):
    """No trend at all: a hazard of 0.2 for the cancer and 0.05 for other causes."""
    random = np.random.default_rng(seed)
    days = (np.datetime64(closing) - np.datetime64("2000-01-01")).astype(int)
    start = np.datetime64("2000-01-01") + random.integers(0, days, size) * DAY
    death, followed = random.exponential(4, size), (np.datetime64(closing) - start).astype(int) / 365.25
    status = np.where(death <= followed, 1 + (random.random(size) < 0.2), 0)
    sex = Labels(random.integers(0, 2, size), SEXES)
    fields = {"start": start, "age": random.uniform(50, 80, size), "sex": sex}
    return make_cohort(np.minimum(death, followed), status, {"sex": sex}, ("cancer", "other"), **fields)


def test_a_study_without_a_cohort_gives_the_public_tables(grouped):
    result = trends(**grouped)
    models, changes = table_of(result, "models"), table_of(result, "aac_s")
    assert models["joinpoints"].map(len).tolist() == [0, 1, 2, 3]
    (joinpoints,) = models.loc[models["selected"], "joinpoints"]
    assert joinpoints == pytest.approx([1994, 2006], abs=1)
    assert changes["interval"].tolist() == np.repeat([1, 2, 3, 4, 5], 3).tolist()
    assert changes["from"].tolist()[:3] == [1980, *joinpoints]
    assert result.headline.count("From ") == 3
    assert "Screening" in result.cautions[0]


def test_the_plots_mark_joinpoints_and_what_is_projected(grouped):
    result = trends(**grouped, show_intervals=[5], projected_years=3)
    by_year, _, by_time = result.figures
    solid, dashed = (mark for mark in by_year.marks if isinstance(mark, Line))
    assert (solid.x[-1], dashed.x[0], dashed.x[-1], dashed.dash) == (2015, 2015, 2022, Dash.DASHED)
    assert len([mark for mark in by_year.marks if isinstance(mark, Guide)]) == 2
    assert [mark.x.tolist() for mark in by_time.marks if isinstance(mark, Line)][-2:] == [[0, 1], [1, 2, 3, 4, 5]]
    predicted = table_of(result, "predicted")
    assert (predicted["projected"] == (predicted["year"] + predicted["interval"] > 2020)).all()


def test_conditional_survival_is_a_ratio_of_the_model_or_a_new_fit(grouped):
    whole, derived = (
        table_of(trends(**grouped, survived=n), "predicted").set_index(["interval", "year"]) for n in (0, 2)
    )
    for key in ("survival", "observed"):
        np.testing.assert_allclose(derived.loc[5, key], whole.loc[5, key] / whole.loc[2, key])
    refitted = trends(**grouped, conditional_on=2)
    assert sorted(set(table_of(refitted, "aac_s")["interval"])) == [3, 4, 5]
    assert "from year 2 to year 5" in refitted.headline


def test_groups_fitted_together_equal_each_alone_and_one_that_fails_spares_the_rest(grouped):
    both = two_cancers()
    pd.concat([both, simulate(2018, 2019).assign(cancer="Rare")]).to_csv(grouped["file"], index=False)
    together = trends(file=grouped["file"])
    models = table_of(together, "models")
    assert (
        models[models["group"] == "Simulated A"]["bic"].tolist()
        == table_of(trends(**grouped), "models")["bic"].tolist()
    )
    assert any("Rare" in caution for caution in together.cautions)


def test_any_model_can_be_shown_but_the_best_stays_marked(grouped):
    result = trends(**grouped, show_joinpoints=0, trend_years=[1970, 1990])
    models = table_of(result, "models")
    assert (models["shown"].tolist(), models["selected"].idxmax()) == ([True, False, False, False], 2)
    assert table_of(result, "aac_s_range")["estimate"].isna().all()
    assert len(result.cautions) == 3


def test_a_changed_file_is_pointed_out(grouped):
    checksum = trends(**grouped).samples[0].checksum
    assert trends(**grouped, checksum=checksum).cautions == trends(**grouped).cautions
    assert "changed" in trends(**grouped, checksum="0" * 64).cautions[0]


@pytest.mark.parametrize(
    "options",
    [
        {"life_table": "us"},
        {"keep": [{"column": "cancer", "values": ["Simulated B"]}]},
        {"years": [2010, 2000]},
        {"years": [1900, 1910]},
        {"survived": 5},
        {"conditional_on": 5},
        {"max_joinpoints": 6},
    ],
)
def test_options_that_cannot_apply_are_refused(grouped, options):
    with pytest.raises(Refusal):
        trends(**grouped, **options)


def test_patients_are_counted_by_hand():
    start = np.array(["2000-01-01"] * 5 + ["2001-12-31"], "datetime64[D]")
    cohort = make_cohort([0, 1, 1, 1.5, 2.5, 0.2], [1, 1, 0, 0, 1, 0], start=start)
    series = count_cohort(cohort, cohort.events(), None, None, silent).series
    rows = np.column_stack([series.year, series.interval, series.alive, series.died, series.lost])
    assert rows.tolist() == [[2000, 1, 5, 2, 0], [2000, 2, 2, 0, 1], [2000, 3, 1, 1, 0], [2001, 1, 1, 0, 1]]
    late = replace(cohort, entry=np.array([0, 0.5, 0, 1, 1.2, 0]))
    assert count_cohort(late, late.events(), None, None, silent).series.alive.tolist() == [2, 1, 1, 1]


@pytest.mark.parametrize("options", [{"life_table": "us"}, {"cause": "cancer"}])
def test_a_cohort_gives_the_same_as_its_own_grouped_table(tmp_path, options):
    direct = trends(patients(), max_interval=5, **options)
    rows = table_of(direct, "predicted").dropna(subset="alive")
    columns = ["year", "interval", "alive", "died", "lost"] + ["expected"] * ("life_table" in options)
    rows[columns].to_csv(tmp_path / "grouped.csv", index=False)
    from_file = trends(file=str(tmp_path / "grouped.csv"))
    assert from_file.title == direct.title
    np.testing.assert_allclose(table_of(from_file, "models")["loglik"], table_of(direct, "models")["loglik"])


def test_expected_survival_is_the_mean_over_those_still_alive(tmp_path):
    rates = [
        (sex, year, age, {"male": 0.04, "female": 0.01}[sex])
        for sex in SEXES
        for year in range(2000, 2022)
        for age in range(111)
    ]
    pd.DataFrame(rates, columns=["sex", "year", "age", "hazard"]).to_csv(tmp_path / "rates.csv", index=False)
    cohort = patients()
    rows = table_of(trends(cohort, life_table=str(tmp_path / "rates.csv")), "predicted").set_index(["year", "interval"])
    alive = (cohort.start.astype("datetime64[Y]") == np.datetime64("2004")) & (cohort.time > 2)
    expected = np.exp(-np.where(cohort.sex.codes[alive] == 0, 0.04, 0.01)).mean()
    assert rows.loc[(2004, 3), ["alive", "expected"]].tolist() == pytest.approx([alive.sum(), expected], rel=1e-9)


def test_a_closing_date_early_in_the_year_does_not_invent_a_trend():
    result = trends(patients(200_000, "2019-02-15"), cause="cancer", max_interval=5)
    (change,) = result.table("hazard_change").rows
    assert change["trend"] == "no clear change"
    assert result.table("by_year").rows[0]["survival"] == pytest.approx(np.exp(-0.2 * 5), abs=0.004)


@pytest.mark.parametrize(("shape", "closing"), [(1, "2019-12-31"), (1.4, "2019-12-31"), (0.5, "2019-06-30")])
def test_a_closing_date_does_not_invent_a_trend_in_a_deadly_disease(shape, closing):
    random, days = np.random.default_rng(2), (np.datetime64(closing) - np.datetime64("2000-01-01")).astype(int)
    before_closing, death = random.integers(1, days, 180_000), 2 * random.weibull(shape, 180_000)
    followed = before_closing / 365.25
    result = trends(
        make_cohort(np.minimum(death, followed), death <= followed, start=np.datetime64(closing) - before_closing * DAY)
    )
    assert [row["trend"] for row in result.table("hazard_change").rows] == ["no clear change"]
    for row in result.table("by_year").rows[0:20:19]:
        assert row["survival"] == pytest.approx(np.exp(-(2.5**shape)), abs=0.004)


def test_observed_survival_has_greenwoods_error():
    cohort = patients()
    row = trends(cohort).table("by_year").rows[3]
    time = cohort.time[cohort.start.astype("datetime64[Y]") == np.datetime64("2003")]
    share = (time > 5).mean()  # nobody of that year is censored so soon, so the error is binomial
    assert (row["observed"], row["observed_se"]) == pytest.approx((share, np.sqrt(share * (1 - share) / len(time))))


def test_the_plots_have_room_for_their_bands():
    for plot in trends(patients(300), projected_years=30).figures:
        bands = np.concatenate([limit for mark in plot.marks if isinstance(mark, Line) for limit in mark.band])
        assert plot.y.limits[0] <= np.nanmin(bands) < np.nanmax(bands) <= plot.y.limits[1]


def test_with_nobody_seen_from_the_start_the_trend_is_conditional():
    cohort = patients()
    late = cohort.take(cohort.time > 0.1)
    result = trends(replace(late, entry=np.full(len(late), 0.1)))
    assert "survival from year 1 to year 6" in result.headline
    assert result.headline == trends(cohort, conditional_on=1).headline


def test_a_cohort_by_group_within_years_from_a_landmark():
    result = trends(patients(), group="sex", years=[2002, 2015], landmark=1, horizon=4)
    changes = table_of(result, "aac_s")
    assert (set(changes["group"]), set(changes["interval"]), changes["from"].min()) == (set(SEXES), {2, 3, 4}, 2002)
    assert len(result.samples[0].exclusions) == 2


@pytest.mark.parametrize("seed", range(25))
def test_small_cohorts_give_a_result_or_a_refusal(seed):
    options = [{}, {"life_table": "us"}, {"group": "sex", "max_cutpoint": 2}, {"survived": 1}, {"cause": "other"}]
    try:
        result = trends(patients(4 + seed**2 // 3, seed=seed), max_joinpoints=1, **options[seed % 5])
    except Refusal:
        assert seed < 15
    else:
        assert "nan" not in result_text(result).split()
        assert table_of(result, "predicted")["survival"].between(0, 1).all()


def test_the_example_is_labelled_as_simulated():
    workspace = Workspace(read_study(resources.ROOT / "examples" / "simulated_trends.toml"))
    assert [workspace.findings(request, silent).result.simulated for request in workspace.study.analyses] == [
        True,
        True,
    ]
