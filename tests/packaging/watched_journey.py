"""Both journeys in one process, by the commands and in the window. Prints each use of a socket that Python saw."""

import contextlib
import io
import socket
import sys
from pathlib import Path

seen = []
sys.addaudithook(lambda event, _: seen.append(event) if event.startswith("socket.") else None)


def use_the_commands(work):
    from desktop_app.command_line import main
    from tests.packaging.journeys import CALCULATION, write_study

    outputs = ("--xlsx", work / "results.xlsx", "--pdf", work / "results.pdf", "--save-calculators", work)
    for words in (
        ("calc", "oesophageal", *CALCULATION, "--life-table", "us", "--pdf", work / "page.pdf"),
        ("run", study := write_study(work), *outputs),
        ("self-check", "--report", work / "self-check.pdf"),
    ):
        with contextlib.redirect_stdout(io.StringIO()):
            assert main(list(map(str, words))) == 0
    return study


def use_the_window(study):
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    from desktop_app.widgets.job import any_job_running
    from desktop_app.window.event_loop import Guard
    from desktop_app.window.main_window import TABS, MainWindow
    from tests.desktop_app.driving import go_to, open_dialog
    from tests.packaging.screen import wait_until

    def wait_for(condition):
        wait_until(lambda: QTest.qWait(10) or (condition() and not any_job_running()), "the window", pause=0.02)

    window = MainWindow()
    Guard(window)
    sys.excepthook = sys.__excepthook__
    window.show()
    window.open_file(study.with_name("Any death.sdcalc"))
    window.open_file(study)
    wait_for(lambda: study.stem in window.windowTitle())
    for place, tab in enumerate(TABS):
        go_to(window, tab.title)
        wait_for(lambda place=place: place in window.pages)
    window.study.export()
    wait_for(open_dialog)
    assert open_dialog().windowTitle() == "Export the study"
    QTest.keyClick(open_dialog(), Qt.Key.Key_Escape)


if __name__ == "__main__":
    import tests.packaging.conftest  # noqa: F401  (it makes `bundling` importable)

    use_the_window(use_the_commands(Path(sys.argv[1])))
    print(seen)
    socket.socket().close()  # the watch must be able to see one
    print(seen)
