import datetime as dt
import subprocess
import sys
import threading

import pytest
from pypdf import PdfReader
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtPrintSupport import QPrintPreviewWidget
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QCheckBox, QComboBox, QLineEdit, QListWidget, QTextBrowser

from desktop_app.tabs.calculator.tab import CalculatorTab
from engine import SIMULATED_NOTICE
from engine.prediction import library
from engine.prediction.calculator_file import save_calculator
from engine.settings import saved_preferences, site_folder
from tests.calculator_support import calculator_of
from tests.desktop_app.driving import (
    button,
    choose,
    click,
    named,
    on_screen,
    open_dialog,
    settle,
    shown,
    type_into,
    visible_text,
)
from tests.desktop_app.tabs.calculator.steps import (
    BREAST,
    OESOPHAGEAL,
    fill,
    offers_output,
    print_to,
    saved_page,
    started,
)

Key, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier
LOCAL = {"Age": "70", "Sex": "male", "Stage": "late"}


def opened(qtbot, tab, kind, tmp_path):
    save_calculator(calculator_of(kind), tmp_path / "local.sdcalc")
    tab.open_file(tmp_path / "local.sdcalc")
    settle(qtbot)


def test_the_result_waits_for_every_input_and_then_follows_each_edit(tab):
    for name, text in OESOPHAGEAL.items():
        assert not offers_output(tab)
        assert "expected to be" not in visible_text(tab)
        fill(tab, {name: text})
    choose(tab, "Outlook at", "3 years after surgery")
    assert "about 69 are expected to be alive 2 years later" in visible_text(tab)
    assert (
        "Alive: 69, Died of the cancer: 22, Died of something else: 9" in tab.results.view.icons.accessibleDescription()
    )
    assert offers_output(tab)
    fill(tab, {"Years since surgery": "2", "Months since surgery": "6"})
    assert "about 94 are expected to be alive 6 months later" in visible_text(tab)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"Years since surgery": "0,9"}, "already survived 1 year"),
        ({"Months since surgery": "48"}, "no further than 5 years"),
        ({"Years since surgery": "3", "Months since surgery": "-6"}, "less than zero"),
        ({"Age at surgery": "91"}, "from 30 to 90 years"),
        ({"Age at surgery": "<b>6"}, '"<b>6" is not a number'),
        ({"Date of surgery": "03/04/2024"}, "4 March 2024 or 3 April 2024"),
        ({"Date of surgery": "2999-01-01"}, "later than today"),
    ],
)
def test_what_cannot_be_answered_leaves_a_reason_and_no_number(tab, changes, reason):
    fill(tab, OESOPHAGEAL)
    fill(tab, changes)
    assert reason in visible_text(tab)
    assert not offers_output(tab)
    assert tab.results.view.headline.text() == ""


def test_dates_replace_years_and_months(tab):
    fill(tab, OESOPHAGEAL | {"Date of surgery": "27 mar 2021", "Counted up to": "27.3.2023"})
    assert named(tab, "Years since surgery", QLineEdit).text() == ""
    assert (tab.results.outlook.survived, tab.results.outlook.consultation.start_date) == (2, dt.date(2021, 3, 27))
    fill(tab, {"Years since surgery": "3"})
    assert (tab.results.outlook.survived, tab.results.outlook.consultation.start_date) == (3, None)


def test_by_keyboard_alone_from_an_empty_form_to_the_printer_and_the_next_patient(qtbot, tab, monkeypatch, tmp_path):
    def enter_a_patient():
        for keys in ("2", "6", "", "72", "m", "n", "a", "y", "iii", "r0", "n", "Anna", "2"):
            QTest.keyClicks(QApplication.focusWidget(), keys)
            QTest.keyClick(QApplication.focusWidget(), Key.Key_Tab)

    # By hand from the published coefficients: S(3.5) / S(1.5) = 0.602.
    said = "about 60 are expected to be alive 2 years later (4 years 6 months after surgery)"
    enter_a_patient()
    assert said in visible_text(tab)
    QTest.keyClick(QApplication.focusWidget(), Key.Key_P, CONTROL)
    preview = open_dialog()
    qtbot.waitUntil(lambda: preview.findChild(QPrintPreviewWidget).pageCount() == 1)
    print_to(monkeypatch, tmp_path / "printed.pdf")
    QTest.keyClick(preview.focusWidget(), Key.Key_Return)
    assert open_dialog() is None
    assert said in " ".join(PdfReader(tmp_path / "printed.pdf").pages[0].extract_text().split())
    tab.activateWindow()
    qtbot.waitUntil(tab.isActiveWindow)
    QTest.keyClick(QApplication.focusWidget(), Key.Key_N, CONTROL)
    qtbot.wait(QApplication.keyboardInputInterval() + 50)  # or Qt takes the next "2" as the rest of "22"
    assert {edit.text() for edit in shown(tab, QLineEdit)} == {""}
    assert named(tab, "Sex", QComboBox).currentText() == ""
    assert not offers_output(tab)
    enter_a_patient()
    assert said in visible_text(tab)
    fill(tab, {"Months since surgery": "9"})
    assert "2 years later (4 years 9 months after surgery)" in visible_text(tab)


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("Pathological stage", {"I": "0–I", "ii": "II", "III": "III", "iv": "IV", "0-i": "0–I", "IIIa": "", "x": ""}),
        ("Resection margin", {"r0": "R0", "r1": "R1", "r2": "R1", "rx": ""}),
        ("Sex", {"female": "Female", "mf": "Female", "male": "Male"}),
    ],
)
@pytest.mark.parametrize("opened", [False, True])
def test_a_choice_is_what_was_spelt(tab, name, spellings, opened):
    box = named(tab, name, QComboBox)
    for keys, chosen in spellings.items():
        QTest.keyClick(box, Key.Key_End)
        if opened:
            QTest.keyClick(box, Key.Key_Space)
        for letter in keys:  # a capital brings a press of Shift with it
            shift = Qt.KeyboardModifier.ShiftModifier if letter.isupper() else Qt.KeyboardModifier.NoModifier
            QTest.keyClick(box.view() if opened else box, letter, shift)
        if opened:
            QTest.keyClick(box.view(), Key.Key_Return)
        assert box.currentText().partition(" ")[0].partition("–R")[0] == chosen


def test_the_key_of_a_disabled_button_changes_no_choice(tab):
    box = named(tab, "Tumour type", QComboBox)
    QTest.keyClicks(box, "a")
    QTest.keyClick(box, "s", Qt.KeyboardModifier.AltModifier)  # Save as PDF
    assert box.currentText() == "Adenocarcinoma"


def test_hiding_and_large_type(qtbot, tab):
    click(tab, "Hide results")
    fill(tab, OESOPHAGEAL)
    assert "hidden" in visible_text(tab)
    assert "100" not in visible_text(tab)
    assert not button(tab, "Large type").isEnabled()
    click(tab, "Hide results")
    click(tab, "Large type")
    assert tab.results.view.headline.text() in open_dialog().accessibleDescription()
    assert not open_dialog().grab().isNull()
    QTest.keyClick(open_dialog(), Key.Key_Escape)
    assert open_dialog() is None


def test_the_population_is_asked_for_and_then_remembered(qtbot, tab):
    choose(tab, "Calculator", "General population")
    assert "Which country" in visible_text(tab)
    choose(tab, "General population", "United States")
    settle(qtbot)
    fill(tab, {"Age today": "65", "Sex": "Male"})
    assert "alive 10 years from today" in visible_text(tab)
    again = started(qtbot)
    assert again.calculator.name == "general-population"
    fill(again, {"Calculator": "Oesophageal"} | OESOPHAGEAL | {"Age at surgery": "85", "Years since surgery": "3"})
    assert "better survival than the general population" in visible_text(again)


def test_predict_offers_only_what_applies(tab):
    fill(tab, BREAST)
    assert "3 more in 100 than with surgery alone" in visible_text(tab)
    choose(tab, "ER status", "Negative")
    hormone = named(tab, "Hormone therapy", QComboBox)
    assert (hormone.isEnabled(), hormone.currentText()) == (False, "only if ER-positive")
    assert ("Hormone therapy", "No") in tab.results.outlook.inputs
    assert not button(tab, "Five years on").isEnabled()
    fill(tab, {"ER status": "Positive", "Positive nodes": "1"})
    assert hormone.currentText() == "5 years"
    assert "Micrometastases only" in tab.results.placeholder.text
    assert not offers_output(tab)


def test_two_choices_side_by_side_and_five_years_on(qtbot, tab, monkeypatch, tmp_path):
    fill(tab, BREAST)
    click(tab, "Compare with")
    assert "the same as with choice A" in visible_text(tab)
    choose(tab, "Radiotherapy, Choice B", "Yes")
    assert "Choice B: Mean heart dose" in tab.results.placeholder.text
    fill(tab, {"Radiotherapy, Choice B": "No", "Chemotherapy, Choice B": "No"})
    assert "With choice B, about 92 would be alive: 1 fewer in 100" in visible_text(tab)
    click(tab, "Five years on")
    outlook = tab.results.outlook
    assert (outlook.survived, outlook.at) == (5, 15)
    assert outlook.second.label == outlook.risks.label.replace("5 years", "10 years")
    assert "Choice B" in " ".join(saved_page(qtbot, tab, monkeypatch, tmp_path / "two.pdf").extract_text().split())


def test_tick_boxes_start_unanswered_and_a_later_block_waits_for_its_time(qtbot, tab, tmp_path):
    opened(qtbot, tab, "blocks", tmp_path)
    fill(tab, {"Years since diagnosis": "0", **LOCAL})
    assert "Conditions" in tab.results.placeholder.text
    click(tab, "None of these")
    click(tab, "Heart")
    assert not named(tab, "Conditions: none of these", QCheckBox).isChecked()
    assert ("Conditions", "Heart") in tab.results.outlook.inputs
    assert named(tab, "Treated", QComboBox).currentText() == "from 6 months after diagnosis"
    fill(tab, {"Months since diagnosis": "6", "Treated": "Yes"})
    assert ("Treated", "Yes") in tab.results.outlook.inputs
    fill(tab, {"Months since diagnosis": "5"})
    assert ("Treatment", "left empty, so not used") in tab.results.outlook.inputs
    click(tab, "For the clinician")
    assert "Fine-Gray, cancer" in tab.results.view.details.accessibleDescription()
    for words in (SIMULATED_NOTICE, "never been validated", "95% interval"):
        assert words in visible_text(tab)


def test_fine_gray_asks_no_time_and_shows_no_icons(qtbot, tab, tmp_path):
    opened(qtbot, tab, "fine_gray", tmp_path)
    fill(tab, LOCAL)
    assert offers_output(tab)
    assert not tab.results.view.icons.isVisible()
    assert "Time since" not in visible_text(tab)
    assert "Age at diagnosis" in visible_text(tab)
    assert "do not apply to anyone who has come further" in visible_text(tab)


def test_a_refused_file_keeps_the_patient(qtbot, tab, tmp_path):
    fill(tab, OESOPHAGEAL)
    (tmp_path / "bad.sdcalc").write_text("{")
    tab.open_file(tmp_path / "bad.sdcalc")
    settle(qtbot)
    assert "is damaged" in open_dialog().text()
    open_dialog().reject()
    assert offers_output(tab)


def test_the_library_searches_and_explains_refusals(qtbot):
    save_calculator(calculator_of("cox"), library.site_calculators_folder() / "ours.sdcalc")
    (library.site_calculators_folder() / "bad.sdcalc").write_text("{")
    tab = started(qtbot)
    click(tab, "Library (1 problem)")
    settle(qtbot)
    dialog = open_dialog()
    type_into(dialog, "Search", "bad")
    assert "is damaged" in named(dialog, "Calculators", QListWidget).item(0).text()
    assert not button(dialog, "Open").isEnabled()
    type_into(dialog, "Search", "site cox")
    QTest.keyClick(named(dialog, "Search", QLineEdit), Key.Key_Return)
    assert tab.calculator.name == "cox"
    assert started(qtbot).calculator.name == "cox"
    assert saved_preferences().calculator == str(library.site_calculators_folder() / "ours.sdcalc")


def test_a_share_that_does_not_answer_holds_up_nothing(qtbot, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(library, "site_entries", lambda _progress: answered.wait(20) and [])
    save_calculator(calculator_of("cox"), library.user_calculators_folder() / "mine.sdcalc")
    try:
        tab = on_screen(qtbot, CalculatorTab())
        fill(tab, OESOPHAGEAL)
        qtbot.waitUntil(lambda: named(tab, "Calculator", QComboBox).count() == 5)
        assert offers_output(tab)
    finally:
        answered.set()
        settle(qtbot)


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("Oesophageal", ["Three readings", "Sweden", "AUC", "years ago"]),
        ("Early breast", ["MIT License", "independent"]),
    ],
)
def test_about_this_model(tab, title, words):
    choose(tab, "Calculator", title)
    click(tab, "About this model")
    text = open_dialog().findChild(QTextBrowser).toPlainText()
    assert [word for word in words if word not in text] == []
    open_dialog().reject()


def test_the_letterhead_is_the_users_where_the_site_has_set_none(qtbot, tmp_path, monkeypatch):
    logo = QImage(60, 20, QImage.Format.Format_RGB32)
    logo.fill("navy")
    logo.save(str(tmp_path / "logo.png"))
    (site_folder() / "site.toml").write_text('paper = "Letter"\nlife_table = "nowhere"')
    tab = started(qtbot)
    assert 'no life table named "nowhere"' in visible_text(tab)
    click(tab, "Page settings")
    dialog = open_dialog()
    assert not named(dialog, "Paper", QComboBox).isEnabled()
    fill(dialog, {"Hospital name": "Example Clinic", "Logo": str(tmp_path / "logo.png")})
    click(dialog, "Save")
    settle(qtbot)
    fill(tab, OESOPHAGEAL)
    page = saved_page(qtbot, tab, monkeypatch, tmp_path / "page.pdf")
    assert (page.extract_text().split()[:2], len(page.images), page.mediabox.height) == (["Example", "Clinic"], 1, 792)


def test_every_control_has_a_name_and_the_tab_fits_a_small_screen(tab):
    fill(tab, BREAST)
    click(tab, "Five years on")
    controls = [*shown(tab, QLineEdit), *shown(tab, QComboBox)]
    assert all(control.accessibleName() for control in controls)
    assert tab.minimumSizeHint().boundedTo(QSize(910, 420)) == tab.minimumSizeHint()


def test_the_calculator_works_without_pandas_scipy_or_the_sheet_reader():
    script = """
import sys
from desktop_app.application import start_qt
start_qt(with_display=False)
from PySide6.QtWidgets import QApplication, QComboBox, QLineEdit
from desktop_app.tabs.calculator.patient_form import PatientForm
from desktop_app.widgets.job import stop_all_jobs
from desktop_app.window.main_window import MainWindow
window = MainWindow()
window.show()
for edit in window.findChildren(QLineEdit):
    edit.setText({"Years since surgery": "2", "Age at surgery": "65"}.get(edit.accessibleName(), ""))
for box in window.findChild(PatientForm).findChildren(QComboBox):
    box.setCurrentIndex(1)
QApplication.processEvents()
stop_all_jobs(20)
assert window.calculator.results.outlook is not None
heavy = {"pandas", "scipy", "python_calamine", "engine.sheets.reading", "engine.sheets.workbook"}
assert not heavy & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
