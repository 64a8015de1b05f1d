"""What Qt and the other compiled libraries do is beyond Python's sight: check_linux.py traces that."""

import sys

from bundling.layout import ROOT
from bundling.processes import run


def test_a_whole_journey_opens_no_socket(tmp_path):
    printed = run(sys.executable, "-m", "tests.packaging.watched_journey", tmp_path, cwd=ROOT)
    after_the_journey, after_a_deliberate_one = printed.splitlines()
    assert after_the_journey == "[]"
    assert after_a_deliberate_one == "['socket.__new__']"
