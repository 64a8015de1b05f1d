"""Files dragged onto the window."""

from pathlib import Path

from PySide6.QtGui import QDropEvent


def dropped_files(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def dropped_data_file(event: QDropEvent) -> Path | None:
    """The first that is not a study, which a tab leaves for the window to open."""
    return next((path for path in dropped_files(event) if path.suffix.lower() != ".toml"), None)
