"""A wheel, and an install from a git URL, each in a new environment with only the declared dependencies."""

import json
import os
import re
import sys

import pytest
from bundling.layout import COMMAND, ROOT
from bundling.processes import run
from bundling.pythons import LOCK, linux_python

from tests.packaging.journeys import Installed, check_commands


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def git_url(_folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_runs_outside_the_checkout(source, tmp_path):
    uv, environment, versions = linux_python() / "bin" / "uv", tmp_path / "environment", tmp_path / "versions.txt"
    versions.write_text(re.sub(r" \\\n +--hash=\S+", "", LOCK.read_text()))
    run(uv, "venv", "--python", sys.executable, environment)
    locked = ("--constraints", versions, "--build-constraints", versions)
    run(uv, "pip", "install", "--python", environment, "--compile-bytecode", *locked, source(tmp_path), cwd=tmp_path)
    command = (environment / "bin" / COMMAND,)
    program = Installed(command, command, {"PATH": os.defpath, "HOME": str(tmp_path), "LANG": "C.UTF-8"}, tmp_path)
    check_commands(program)
    (resources,) = environment.glob("lib/*/site-packages/resources")
    assert (resources / "help" / "index.md").is_file()
    assert json.loads(program("run", resources / "examples" / "breast_cancer.toml", "--json"))["analyses"]
