"""Choosing a printer, and looking at a page before it is printed."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtPrintSupport import QPrintDialog, QPrinter, QPrintPreviewWidget
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

from desktop_app.drawing.pages import Paint, Paper, paint_pages, printer_for
from desktop_app.widgets.messages import primary_button, show_failure
from engine.errors import Refusal


def ask_for_printer(parent: QWidget, paper: Paper) -> QPrinter | None:
    printer = printer_for(paper)
    dialog = QPrintDialog(printer, parent)
    dialog.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
    accepted = dialog.exec()
    dialog.setParent(None)  # so that it goes now, before the printer that it points to
    return printer if accepted else None


class PrintPreview(QDialog):
    """Enter prints. Qt's own preview keeps printing on a toolbar, out of the keyboard's reach."""

    def __init__(self, parent: QWidget, paint: Paint, paper: Paper) -> None:
        super().__init__(parent)
        self._paint, self._paper, self._printer = paint, paper, printer_for(paper)
        self.setWindowTitle("Print preview")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(parent.window().width() * 2 // 3, parent.window().height() * 9 // 10)
        self._page = QPrintPreviewWidget(self._printer)
        self._page.setAccessibleName("The page")
        self._page.paintRequested.connect(self._paint_on)
        buttons, go = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel), primary_button("&Print…")
        buttons.addButton(go, QDialogButtonBox.ButtonRole.AcceptRole)
        zoom = buttons.addButton("&Zoom in", QDialogButtonBox.ButtonRole.ResetRole)
        zoom.setCheckable(True)
        zoom.toggled.connect(self._zoom)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        QShortcut(QKeySequence.StandardKey.Print, self, self.accept)
        column = QVBoxLayout(self)
        column.addWidget(self._page)
        column.addWidget(buttons)
        go.setDefault(True)
        go.setFocus()

    def accept(self) -> None:
        if (printer := ask_for_printer(self, self._paper)) is None:
            return
        try:
            self._paint_on(printer)
        except Refusal as refusal:
            show_failure(self, refusal)
        else:
            super().accept()

    def _paint_on(self, printer: QPrinter) -> None:
        paint_pages(printer, self._paint, self._paper)

    def _zoom(self, closer: bool) -> None:
        modes = QPrintPreviewWidget.ZoomMode
        self._page.setZoomMode(modes.FitToWidth if closer else modes.FitInView)
