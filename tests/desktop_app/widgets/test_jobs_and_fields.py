import datetime as dt
import threading

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from desktop_app.error_log import log_path
from desktop_app.widgets.fields import Date, Number, NumberList
from desktop_app.widgets.job import JobBar, JobRunner
from engine.errors import Refusal
from tests.desktop_app.driving import click, on_screen, open_dialog, settle


def endless(progress):
    while True:
        progress(0.5, "Spinning")


@pytest.fixture
def runner(qtbot):
    owner = on_screen(qtbot, QWidget())
    yield JobRunner(owner)
    settle(qtbot)


def test_work_runs_in_another_thread_and_its_answer_in_this_one(qtbot, runner):
    threads = []
    runner.start(
        lambda _: threading.current_thread(), lambda worker: threads.extend([worker, threading.current_thread()])
    )
    settle(qtbot)
    assert [thread is threading.main_thread() for thread in threads] == [False, True]


def test_an_answer_that_is_already_queued_is_dropped_after_another_start(qtbot, runner):
    answers, finished = [], threading.Event()
    runner.start(lambda _: finished.set() or "old", answers.append)
    finished.wait()
    runner.start(lambda _: "new", answers.append)
    settle(qtbot)
    assert answers == ["new"]


def test_cancel_stops_the_work(qtbot, runner):
    bar, outcomes = JobBar(runner), []
    qtbot.addWidget(bar)
    runner.start(endless, outcomes.append, outcomes.append)
    qtbot.waitUntil(lambda: bar.bar.text() == "Spinning")
    click(bar, "Cancel")
    settle(qtbot)
    assert (outcomes, runner.busy, bar.isVisible()) == ([], False, False)


def test_an_unexpected_error_gets_a_plain_dialog_and_a_log_without_values(qtbot, runner):
    secret = "Anna " + "Lindqvist"
    runner.start(lambda _: float(secret), print)
    settle(qtbot)
    assert "Your open work is kept" in open_dialog().text()
    assert "ValueError" in log_path().read_text()
    assert secret not in log_path().read_text() + open_dialog().text()
    click(open_dialog(), "OK")


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        (Number, "0,5", 0.5),
        (Number, " ", None),
        (Number, "1,500", Refusal),
        (Number, "nan", Refusal),
        (NumberList, "1, 3, 5", [1, 3, 5]),
        (NumberList, "1,3,5", [1, 3, 5]),
        (NumberList, "0,5; 2,5", [0.5, 2.5]),
        (NumberList, "0,5", [0.5]),
        (NumberList, "1,5", Refusal),
        (NumberList, "0,5,1", Refusal),
        (Date, "31.12.2021", dt.date(2021, 12, 31)),
        (Date, "1/2/2021", Refusal),
    ],
)
def test_typed_values_have_one_reading_or_are_refused(qtbot, kind, typed, value):
    field = kind()
    qtbot.addWidget(field)
    QTest.keyClicks(field.edit, typed)
    if value is Refusal:
        with pytest.raises(Refusal):
            field.value()
    else:
        assert field.value() == value
