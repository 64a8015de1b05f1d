"""Asking for files. Tests answer these through `QFileDialog` itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".csv", ".tsv", ".txt", ".dta")
SPREADSHEETS = f"Spreadsheets ({' '.join('*' + suffix for suffix in SPREADSHEET_SUFFIXES)});;All files (*)"


@contextmanager
def _leaving_no_trace() -> Iterator[None]:
    """A dialog that is destroyed notes its folders in Qt's settings, and a folder may be named after a patient."""
    yield
    settings = QSettings(QSettings.Scope.UserScope, "QtProject")
    for key in ("history", "lastVisited"):
        settings.remove(f"FileDialog/{key}")


@_leaving_no_trace()
def ask_to_open(parent: QWidget, title: str, filters: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, "", filters)
    return Path(name) if name else None


@_leaving_no_trace()
def ask_to_open_several(parent: QWidget, title: str, filters: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, "", filters)
    return [Path(name) for name in names]


@_leaving_no_trace()
def ask_to_save(parent: QWidget, title: str, suggested: str | Path, filters: str) -> Path | None:
    """A name typed without an ending gets the suggested one's, before the dialog asks about overwriting."""
    dialog = QFileDialog(parent, title, str(suggested), filters)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(suggested).suffix.lstrip("."))
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.setParent(None)  # so that it is destroyed on return
    return path


@_leaving_no_trace()
def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None
