"""Labels and dialogs that show text as it is, never as markup."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QMessageBox, QPushButton, QWidget

from desktop_app.error_log import log_error
from engine.errors import Refusal


def plain_label(text: str = "", role: str = "") -> QLabel:
    """Roles are the theme's: title, headline, heading, hint, caution, error."""
    label = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    label.setText(text)
    label.setProperty("role", role)
    return label


def say_or_hide(label: QLabel, text: str) -> None:
    label.setText(text)
    label.setVisible(bool(text))


def primary_button(text: str) -> QPushButton:
    button = QPushButton(text)
    button.setProperty("role", "primary")
    return button


def literal(text: str) -> str:
    """For a button, a tick box or a menu, where a lone ampersand would vanish."""
    return text.replace("&", "&&")


def explain(error: BaseException) -> tuple[str, str]:
    """A cause and a remedy for any failure. One that we did not foresee is logged."""
    if isinstance(error, Refusal):
        return error.cause, error.remedy
    if isinstance(error, MemoryError):
        return "This computer ran out of memory.", "Close other programs, or work with fewer patients or predictors."
    log = log_error(error)
    written = f' Details for IT, with no patient values, are in "{log}".' if log else ""
    return "Something unexpected went wrong, and this step was not completed.", f"Your open work is kept.{written}"


def message_box(parent: QWidget | None, text: str, detail: str = "") -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.Warning, "Survival Desk", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{text}\n\n{detail}".strip())
    return box


def show_failure(parent: QWidget | None, error: BaseException) -> None:
    box = message_box(parent, *explain(error))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
