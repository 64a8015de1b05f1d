"""Someone at the main window. With SURVIVAL_DESK_SCREENSHOTS set to a folder, each look leaves a picture there."""

import os
from itertools import count
from pathlib import Path

from PySide6.QtCore import QSize

from tests.desktop_app import driving
from tests.desktop_app.driving import (
    answer_file_dialogs,
    findings_on_show,
    main_window,
    open_dialog,
    settle,
    visible_text,
)

SMALLEST_SCREEN = QSize(910, 480)  # 1366 x 768 at 150%, less a title bar


class User:
    """Acts on whatever is in front, and waits for the program after each step."""

    def __init__(self, qtbot, monkeypatch, name):
        self.qtbot, self.monkeypatch, self._name, self._shots = qtbot, monkeypatch, name, count(1)
        self.window = main_window(qtbot)

    def __getattr__(self, action):
        def act(*arguments):
            getattr(driving, action)(open_dialog() or self.window, *arguments)
            settle(self.qtbot)

        return act

    def picks_file(self, path):
        answer_file_dialogs(self.monkeypatch, path)

    def looks(self):
        front = open_dialog() or self.window
        assert front.minimumSizeHint().boundedTo(SMALLEST_SCREEN) == front.minimumSizeHint()
        if folder := os.environ.get("SURVIVAL_DESK_SCREENSHOTS"):
            self.qtbot.wait(200)
            front.grab().save(str(Path(folder) / f"{self._name}_{next(self._shots):02}.png"))
        return visible_text(front)

    def table(self, name):
        self.looks()
        return findings_on_show(self.window).result.table(name).rows

    def imports(self, path, meanings, patients):
        if path is not None:
            self.drop(path)
        for value, meaning in meanings.items():
            self.choose(f"Meaning of {value}", meaning)
        self.looks()
        self.click(f"Use {patients} patients")

    def publishes(self, name, to):
        self.click("Publish as calculator")
        self.type_into("Name", name)
        self.type_into("Who it is for", "Patients like ours")
        self.click("The rest are known")
        self.choose("Publish to", to)
        self.looks()
        self.click("Publish")
        assert open_dialog() is None, self.looks()
