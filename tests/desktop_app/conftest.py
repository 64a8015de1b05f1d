import gc

import pytest

from desktop_app.drawing.theme import apply_theme
from desktop_app.widgets.job import stop_all_jobs


@pytest.fixture(scope="session")
def qapp(qapp):
    apply_theme(qapp)
    yield qapp
    # With no display, Qt would destroy what was last copied after Python has ended, and crash.
    qapp.clipboard().clear()


@pytest.fixture(autouse=True)
def no_collection_in_threads():
    """As in the program: a worker thread that collected a discarded widget would crash."""
    gc.disable()
    yield
    assert stop_all_jobs(30)
    gc.collect(1)
    gc.enable()
