import pytest

from tests.desktop_app.tabs.calculator.steps import (
    started,
)


@pytest.fixture
def tab(qtbot):
    return started(qtbot)
