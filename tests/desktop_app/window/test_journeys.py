"""The jobs that the program exists for, from start to end in the main window."""

import pytest
from pypdf import PdfReader
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QTabBar

import resources
from engine import SIMULATED_NOTICE
from engine.prediction.library import site_calculators_folder
from engine.settings import site_folder
from tests.desktop_app.driving import findings_on_show, open_dialog, shown
from tests.desktop_app.tabs.calculator.steps import print_to
from tests.desktop_app.user import User
from tests.simulated_registry import write_registry
from tests.support import REFERENCE, SAMPLES, SHARED, needs_shared


def text_of(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def test_surgeon_calculates_prints_and_saves_a_page_by_keyboard_alone(user, monkeypatch, tmp_path):
    def press(*keys, modifier=Qt.KeyboardModifier.NoModifier):
        for key in keys:
            (QTest.keyClicks if isinstance(key, str) else QTest.keyClick)(QApplication.focusWidget(), key, modifier)

    assert "From 1 year to under 5 years." in user.looks()
    for typed in ("2", "6", "", "72", "m", "n", "a", "y", "III", "R0", "n", "", "2"):
        press(typed, Qt.Key.Key_Tab)
    # By hand from the published coefficients: S(3.5) / S(1.5) = 0.602.
    assert "about 60 are expected to be alive 2 years later" in user.looks()
    user.picks_file(tmp_path / "page.pdf")
    press("s", modifier=Qt.KeyboardModifier.AltModifier)
    user.qtbot.waitUntil((tmp_path / "page.pdf").exists)
    press("p", modifier=Qt.KeyboardModifier.ControlModifier)
    print_to(monkeypatch, tmp_path / "printed.pdf")
    QTest.keyClick(open_dialog().focusWidget(), Qt.Key.Key_Return)
    for page in ("page.pdf", "printed.pdf"):
        assert "about 60 are expected to be alive 2 years later" in text_of(tmp_path / page)


def test_registry_export_with_icd_codes_becomes_a_report(user, tmp_path):
    user.drop(SAMPLES / "17_death_date_and_icd.xlsx")
    user.looks()
    causes = {"C15": "Died of the cancer", "C16": "Died of the cancer"}
    for box in [box.accessibleName() for box in shown(user.window, QComboBox)]:
        if box.startswith("Meaning of") and box[12:13].isdigit():
            user.choose(box, causes.get(box[11:14], "Died of something else"))
    user.imports(None, {}, 60)
    assert "39 deaths" in user.looks()
    user.go_to("Table 1")
    user.choose("Compare groups of", "sex")
    assert {row["group"] for row in user.table("variables")} >= {"Female", "Male"}
    user.choose("Compare groups of", "stage")
    user.go_to("Survival curves")
    (five,) = [row for row in user.table("incidence") if row["time"] == 5 and row["cause"] == "cancer"]
    assert five["estimate"] == pytest.approx(0.371471, abs=1e-6)  # R survival 3.5-3
    user.choose("Compare groups of", "stage")
    assert {row["group"] for row in user.table("survival")} == {"I", "II", "III", "IV"}
    user.picks_file(tmp_path / "report.pdf")
    user.menu("File", "Export the whole study")
    user.looks()
    user.click("Save PDF")
    user.click("Close")
    assert all(words in text_of(tmp_path / "report.pdf") for words in ("Table 1", "by stage", "Kaplan-Meier"))
    assert "more columns" not in text_of(tmp_path / "report.pdf")


def test_rotterdam_model_is_validated_on_gbsg_and_reaches_a_clinician(user, qtbot, monkeypatch, tmp_path):
    def import_trial(path, patients):
        if path:
            user.drop(path)
        user.choose("Status", "rfs")
        user.imports(None, {"0": "Alive", "1": "Had a recurrence"}, patients)

    import_trial(resources.ROOT / "examples" / "rotterdam.csv", "2,982")
    user.go_to("Models")
    user.tick("Predictors", "age", "size", "nodes")
    user.click("Fit the model")
    assert [row["n"] for row in user.table("fit")] == [2982]
    user.go_to("Validation")
    user.picks_file(resources.ROOT / "examples" / "gbsg.csv")
    user.click("Open another spreadsheet")
    import_trial(None, 686)
    user.type_into("At (years from the start)", "5")
    user.click("Validate")
    (metrics,) = user.table("metrics")
    assert metrics["observed"] == pytest.approx(0.5084, abs=1e-4)  # R survival: one minus Kaplan-Meier
    user.go_to("Models")
    user.publishes("Breast outlook", "The site's library")
    assert [path.name for path in site_calculators_folder().iterdir()] == ["Breast outlook 1.sdcalc"]

    (site_folder() / "site.toml").write_text("calculator_only = true")
    monkeypatch.setenv("SURVIVAL_DESK_HOME", str(tmp_path))
    clinician = User(qtbot, monkeypatch, "clinician")
    assert not shown(clinician.window, QTabBar)
    clinician.choose("Calculator", "Breast outlook")
    for name, typed in {"Years since surgery": "1", "Age": "60", "Nodes": "3"}.items():
        clinician.type_into(name, typed)
    clinician.choose("Size", "20-50")
    assert "are expected to be alive without recurrence" in clinician.looks()
    clinician.picks_file(tmp_path / "page.pdf")
    clinician.click("Save as PDF")
    assert 'Saved as "page.pdf"' in clinician.looks()
    assert "Breast outlook" in text_of(tmp_path / "page.pdf")
    assert "never been validated" not in text_of(tmp_path / "page.pdf")


@pytest.fixture
def colon(user):
    meanings = {"alive": "Alive", "dead_cancer": "Died of the cancer", "dead_other": "Died of something else"}
    user.imports(REFERENCE / "data" / "colon.csv", meanings | {"lost": "Alive"}, "15,564")
    return user


def test_colon_model_is_recalibrated(colon):
    colon.go_to("Models")
    colon.choose("Kind of model", "Royston-Parmar")
    colon.choose("Outcome", "One cause: cancer")
    colon.tick("Predictors", "age", "sex")
    colon.click("Curved effects")
    colon.click("Add a curved effect")
    colon.click("OK")
    colon.click("Options of this kind")
    colon.type_into("Degrees of freedom (1 to 10)", "5")
    colon.click("Which patients")
    colon.type_into("Stop follow-up on", "1984-12-31")
    colon.type_into("Stop follow-up after (years)", "10")
    colon.click("Fit the model")
    assert [row["n"] for row in colon.table("fit")] == [6477]
    colon.go_to("Validation")
    colon.go_to("Recalibrate")
    colon.type_into("Judge on patients who started in, from", "1985")
    colon.type_into("Judge on patients who started in, to", "1985")
    colon.click("Recalibrate")
    at_ten = {row["model"]: row["estimate"] for row in colon.table("marginal") if row["time"] == 10}
    # rstpm2's figures, whose knots in age differ a little from the default ones.
    assert at_ten == pytest.approx(
        {"observed": 0.391, "cohort": 0.334, "recalibrated": 0.362, "period": 0.367}, abs=2e-3
    )


def test_trend_in_relative_survival_of_colon_cancer(colon):
    colon.go_to("Trends")
    colon.click("Relative to the general population")
    colon.choose("Life table", "Finland")
    colon.type_into("Years of follow-up", "5")
    five = [row for row in colon.table("aac_s") if row["interval"] == 5]
    assert (five[0]["from"], five[-1]["to"]) == (1975, 1994)
    assert sum(row["estimate"] * (row["to"] - row["from"]) for row in five) > 0.1


@needs_shared
def test_swedish_life_table_is_imported_and_set_against_a_cohort(user):
    meanings = {"Alive": "Alive", "Died of cancer": "Died of the cancer", "Died of other cause": "Died of something"}
    user.imports(SAMPLES / "clean.xlsx", meanings, 60)
    user.go_to("Life tables")
    user.looks()
    user.click("Import a country's table")
    user.picks_file(SHARED / "samples" / "life-tables" / "hmd_SWE_Mx_1x1.txt")
    user.click("Import a life table")
    user.looks()
    user.click("Add to the library")
    user.looks()
    user.click("Use this table")
    assert "South Korea" in user.looks()
    user.click("Leave")
    (smr,) = user.table("smr")
    assert findings_on_show(user.window).result.samples[0].used == 19
    assert smr["estimate"] > 1


def test_gastric_template_is_fitted_saved_and_rerun_on_the_next_export(user, tmp_path):
    meanings = {"Alive": "Alive", "Cancer death": "Died of the cancer", "Other death": "Died of something else"}
    user.drop(write_registry(tmp_path / "2026.xlsx", 2500, seed=1))
    user.click("Wording of results")
    user.click("These patients are simulated")
    user.imports(None, meanings, "2,500")
    user.go_to("Models")
    user.go_to("Fit a template")
    user.click("Fit the template")
    assert SIMULATED_NOTICE in user.looks()
    first = findings_on_show(user.window).calculator.origin
    user.picks_file(tmp_path / "study.toml")
    user.menu("File", "Save study")
    user.menu("File", "New study")
    assert "Try with example data" in [button.text() for button in shown(user.window, QAbstractButton)]
    user.drop(tmp_path / "study.toml")
    user.picks_file(write_registry(tmp_path / "2027.csv", 3000, seed=2))
    user.menu("File", "Rerun the study")
    user.imports(None, {}, "3,000")
    assert SIMULATED_NOTICE in user.looks()
    second = findings_on_show(user.window).calculator.origin
    assert second.patients > first.patients
    assert second.data_checksum != first.data_checksum
