"""What stands where a result will be: an invitation, a refusal or a question."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from desktop_app.widgets.messages import literal, plain_label, primary_button
from desktop_app.widgets.scroller import Scroller

Action = tuple[str, Callable[[], object]]


class Placeholder(Scroller):
    def __init__(self) -> None:
        super().__init__()
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.text = ""
        self.buttons: list[QPushButton] = []

    def say(self, heading: str, detail: str = "", actions: Sequence[Action] = (), *, invite: bool = False) -> None:
        """With `invite`, the first action stands out. Answers to a question do not, lest one look like the default."""
        if self.text == f"{heading} {detail}".strip() and not (actions or self.buttons):
            return
        self.text = f"{heading} {detail}".strip()
        text = QWidget()
        text.setMaximumWidth(44 * self.fontMetrics().height() * 3 // 4)
        column = QVBoxLayout(text)
        column.setSpacing(12)
        column.addStretch(2)
        column.addWidget(plain_label(heading, "headline"))
        column.addWidget(plain_label(detail, "hint"))
        self.buttons = []
        for label, action in actions:
            button = (primary_button if invite and not self.buttons else QPushButton)(literal(label))
            button.clicked.connect(lambda _checked=False, action=action: action())
            column.addWidget(button, 0, Qt.AlignmentFlag.AlignLeft)
            self.buttons.append(button)
        column.addStretch(3)
        page = QWidget()
        QHBoxLayout(page).addWidget(text)
        if self.widget() is not None:
            self.takeWidget().deleteLater()  # one of its buttons may be in the middle of a click
        self.setWidget(page)
