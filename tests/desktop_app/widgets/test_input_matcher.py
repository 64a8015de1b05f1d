from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from desktop_app.widgets.input_matcher import InputMatcher
from tests.calculator_support import calculator_of
from tests.desktop_app.driving import choose, on_screen, type_into
from tests.support import column_of

COLUMNS = {"AGE": column_of([50, 60]), "Gender": column_of(["M", "female"]), "code": column_of([1, 2])}
MATCHES = {"sex": {"column": "Gender", "levels": {"male": ("M",)}}, "stage": {"value": "late"}}


def test_only_what_does_not_match_by_itself_is_stated(qtbot):
    matcher = on_screen(qtbot, InputMatcher())
    matcher.set_subject(calculator_of("cox"), COLUMNS)
    qtbot.wait(1)
    assert matcher.value() is None
    choose(matcher, "Column for Sex", "Gender")
    assert matcher.value() == {"sex": "Gender"}
    choose(matcher, "Sex: M", "male")
    choose(matcher, "Column for Stage", "The same for everyone")
    with qtbot.waitSignal(matcher.changed):
        choose(matcher, "Stage for everyone", "late")
    assert matcher.value() == MATCHES
    choose(matcher, "Column for Age", "The same for everyone")
    type_into(matcher, "Age for everyone", "61")
    assert matcher.value()["age"] == {"value": "61"}


def test_matches_from_a_study_survive_until_the_columns_arrive(qtbot):
    matcher = on_screen(qtbot, InputMatcher())
    matcher.set_value(MATCHES)
    assert matcher.value() == MATCHES
    matcher.set_subject(calculator_of("cox"), COLUMNS)
    assert matcher.value() == MATCHES


def test_the_keyboard_reaches_the_rows_where_they_stand(qtbot):
    form, before, matcher, after = QWidget(), QLineEdit(), InputMatcher(), QLineEdit()
    column = QVBoxLayout(form)
    for widget in (before, matcher, after):
        column.addWidget(widget)
    on_screen(qtbot, form)
    matcher.set_subject(calculator_of("cox"), COLUMNS)
    qtbot.wait(1)
    choose(matcher, "Column for Sex", "Gender")
    before.setFocus()
    visited = []
    for _ in range(6):
        QTest.keyClick(form.focusWidget(), Qt.Key.Key_Tab)
        visited.append(form.focusWidget().accessibleName())
    assert visited == ["Column for Age", "Column for Sex", "Sex: M", "Sex: female", "Column for Stage", ""]
