"""Saving preferences in the background: the disk may be slow, and a profile may lie on a share."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from desktop_app.widgets.job import in_background
from engine.settings import remember, save_preferences


def remember_and_save(widget: QWidget, changes: Mapping[str, object]) -> None:
    remember(**changes)
    in_background(widget, lambda: save_preferences(changes))
