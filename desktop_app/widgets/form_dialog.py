"""A small dialog of labelled fields that stays open until what was entered makes sense."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QVBoxLayout, QWidget

from desktop_app.widgets.fields import FormField
from desktop_app.widgets.messages import plain_label
from desktop_app.widgets.scroller import Scroller
from engine.errors import Refusal


class FormDialog(QDialog):
    def __init__(
        self, parent: QWidget, title: str, fields: Mapping[str, FormField], take: Callable[[], object]
    ) -> None:
        """`take` uses the fields' values when OK is pressed, or raises a Refusal."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._take = take
        page = QWidget()
        self.form = QFormLayout(page)
        self.form.setContentsMargins(0, 0, 0, 0)
        for label, field in fields.items():
            field.set_name(label)
            name = plain_label(label)
            name.setWordWrap(False)
            self.form.addRow(name, field)
        scroller = Scroller(page)
        self._problem = plain_label(role="error")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self._accept_if_sound)
        buttons.rejected.connect(self.reject)
        column = QVBoxLayout(self)
        for widget in (scroller, self._problem, buttons):
            column.addWidget(widget)
        self._problem.hide()
        line = self.fontMetrics().height()
        self.resize(
            26 * line, min(page.sizeHint().height() + 7 * line, self.screen().availableSize().height() - 3 * line)
        )

    def _accept_if_sound(self) -> None:
        try:
            self._take()
        except Refusal as refusal:
            self._problem.setText(str(refusal))
            self._problem.show()
        else:
            self.accept()
