"""Small pieces of layout that the tab's forms and dialogs share."""

from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget

from desktop_app.drawing.theme import ERROR_INK, ERROR_PAPER


def row_of(parent: QWidget, *widgets: QWidget) -> QWidget:
    row = QHBoxLayout(parent)
    row.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        row.addWidget(widget)
    return parent


def mark_wrong(edit: QLineEdit, wrong: bool) -> None:
    style = f"color: {ERROR_INK}; background: {ERROR_PAPER};" if wrong else ""
    if style != edit.styleSheet():
        edit.setStyleSheet(style)
