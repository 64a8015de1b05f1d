"""The order in which Tab visits controls."""

from collections.abc import Iterable
from itertools import pairwise

from PySide6.QtWidgets import QWidget


def in_tab_order(controls: Iterable[QWidget]) -> None:
    """Each follows the one before. A control that is added late would otherwise come after all the window's others."""
    for before, after in pairwise(controls):
        QWidget.setTabOrder(before, after)
