"""Starting Qt, for the window and for commands that only print."""

import ctypes
import os
import sys
from pathlib import Path

from engine.errors import Refusal

_DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libxkbcommon0 libfontconfig1 libcups2 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-image0 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-shm0 libxcb-sync1 "
    "libxcb-util1 libxcb-xfixes0 libxcb-xkb1 libx11-xcb1 libxkbcommon-x11-0"
)


def start_qt(*, with_display: bool) -> None:
    """Call this before importing anything that draws."""
    if sys.platform == "linux":
        _check_linux(with_display)
    from PySide6.QtWidgets import QApplication

    from desktop_app.drawing.theme import apply_theme

    if QApplication.instance() is None:
        # Windows always has a desktop, and its own platform finds the fonts for other alphabets.
        headless = not with_display and sys.platform == "linux"
        application = QApplication(["survival-desk", *(["-platform", "offscreen"] if headless else [])])
        application.setApplicationName("Survival Desk")
        apply_theme(application)


def _check_linux(with_display: bool) -> None:
    """Qt aborts, naming neither cause nor remedy, when a system library or the display is missing."""
    chosen = os.environ.get("QT_QPA_PLATFORM") or os.environ.get("WAYLAND_DISPLAY")
    try:
        from PySide6 import QtCore, QtPrintSupport  # noqa: F401

        if with_display and not chosen:
            plugins = QtCore.QLibraryInfo.path(QtCore.QLibraryInfo.LibraryPath.PluginsPath)
            ctypes.CDLL(str(Path(plugins) / "platforms" / "libqxcb.so"))
    except (ImportError, OSError) as error:
        raise Refusal(
            f"Qt needs a system library that is not installed ({error}).",
            f"On Debian or Ubuntu, run: sudo apt-get install {_DEBIAN_PACKAGES}",
        ) from error
    if with_display and not chosen and not os.environ.get("DISPLAY"):
        raise Refusal("There is no display to open the window on.", "The commands calc and run work without one.")
