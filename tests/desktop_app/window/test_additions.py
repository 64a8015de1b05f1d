"""One module and one registration reach the window, the study file and the calculator."""

import math

import pytest

from engine import register
from engine.analyses.study import read_study
from engine.cohort.choices import CohortChoices
from engine.prediction.library import user_calculators_folder
from tests.desktop_app.driving import findings_on_show, settle
from tests.support import make_cohort


@pytest.fixture
def analyst(user):
    """With 20 patients in each arm: 10 deaths in 60 years, and 15 in 30."""
    time, status = [3] * 20 + [1, 2] * 10, [0, 1] * 10 + [1] * 15 + [0] * 5
    cohort = make_cohort(time, status, {"arm": ["A"] * 20 + ["B"] * 20})

    def begin():
        user.go_to("Cohort")
        user.window.study.session.set_cohort(None, CohortChoices(file="test.csv"), cohort)
        settle(user.qtbot)
        return user

    return begin


def test_a_new_family_is_fitted_validated_published_and_used(analyst, monkeypatch, tmp_path):
    family = register.Family("Power", "tests.example_additions:PowerRequest", "tests.example_additions:PowerModel")
    monkeypatch.setitem(register.FAMILIES, "power", family)
    user = analyst()
    user.go_to("Models")
    user.choose("Kind of model", "Mixture")
    user.choose("Distribution", "Gompertz")  # the same key, which must not leak between families
    user.choose("Kind of model", "Power")
    user.tick("Predictors", "arm")
    user.click("Fit the model")
    assert [row["estimate"] for row in user.table("coefficients")] == pytest.approx([-math.log(6), math.log(3)])
    user.choose("Shape", "Rayleigh")
    user.click("Fit the model")
    assert user.table("coefficients")[0]["estimate"] == pytest.approx(math.log(10 / 180))

    user.go_to("Validation")
    user.choose("Model", "Model 1")
    user.type_into("At (years from the start)", "2")
    user.click("Validate")
    expected = 1 - (math.exp(-4 * 10 / 180) + math.exp(-4 * 15 / 50)) / 2
    assert user.table("metrics")[0]["expected"] == pytest.approx(expected)

    user.picks_file(tmp_path / "study.toml")
    user.menu("File", "Save study")
    assert read_study(tmp_path / "study.toml").analyses[0].distribution == "rayleigh"
    user.go_to("Models")
    user.publishes("Power outlook", "My")
    user.drop(next(user_calculators_folder().iterdir()))
    user.type_into("Years since diagnosis", "0")
    user.choose("Arm", "A")
    assert f"about {100 * math.exp(-9 * 10 / 180):.0f} are expected to be alive 3 years after" in user.looks()


def test_a_new_analysis_gets_a_page(analyst, monkeypatch):
    page = register.Page("Rates", "Rate", "Count events by person-years.")
    monkeypatch.setitem(register.ANALYSES, "rate", register.Analysis("tests.example_additions:RateRequest", page))
    user = analyst()
    user.go_to("Rates")
    user.click("More options")
    user.type_into("Person-years", "900")
    user.click("Run")
    assert findings_on_show(user.window).result.headline == "250.0 events in 900 person-years."
