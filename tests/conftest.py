import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """No test reads or writes the real user's or site's files."""
    monkeypatch.setenv("SURVIVAL_DESK_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("SURVIVAL_DESK_SITE", str(tmp_path_factory.mktemp("site")))
