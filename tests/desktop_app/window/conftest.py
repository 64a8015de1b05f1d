import pytest

from tests.desktop_app.user import User


@pytest.fixture
def user(qtbot, monkeypatch, request):
    return User(qtbot, monkeypatch, request.node.name.removeprefix("test_")[:16])
