"""Saving preferences in the background: the disk may be slow, and a profile may lie on a share."""

from collections.abc import Mapping

from PySide6.QtWidgets import QWidget

from desktop_app.widgets.job import JobRunner
from engine.settings import remember, save_preferences


def remember_and_save(widget: QWidget, changes: Mapping[str, object]) -> None:
    remember(**changes)
    runner = JobRunner(widget)
    runner.start(lambda _progress: save_preferences(changes), lambda _: runner.deleteLater())
