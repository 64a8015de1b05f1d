"""The Linux build in dist/, on the barest PC that it may meet. Run as root, which can take rights away."""

import json
import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from bundling.layout import BILL, COMMAND, DIST, NOTICES, TARBALL
from bundling.processes import run, virtual_display

from tests.packaging.journeys import Installed, assert_is_the_build, check_commands, check_window
from tests.packaging.screen import desktop

NOBODY = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")


@pytest.fixture(scope="module")
def folder():
    with TemporaryDirectory(prefix="Zoë Müller 山 ") as name:
        Path(name).chmod(0o755)
        run("tar", "--extract", "--file", TARBALL, "--directory", name)
        yield Path(name, COMMAND)


@pytest.fixture
def program(folder, tmp_path):
    """With no network, no rights, no home, and a folder that it cannot write to. It must not try the network either."""
    calls = tmp_path / "calls"
    watched = ("strace", "--follow-forks", "--seccomp-bpf", "--trace=socket,execve", "-A", f"--output={calls}")
    command = ("unshare", "--net", *watched, *NOBODY, folder / COMMAND)
    run(*NOBODY, "test", "-w", folder, status=1)
    with TemporaryDirectory(prefix="Clinic files ") as work:
        shutil.chown(work, "nobody")
        yield Installed(command, command, {"PATH": os.defpath, "HOME": "/nonexistent", "LANG": "C.UTF-8"}, Path(work))
    traced = calls.read_text()
    assert f'/{COMMAND}", ' in traced
    assert set(re.findall(r"socket\((\w+)", traced)) <= {"AF_UNIX"}  # the display's


def test_the_files_are_those_that_were_built(folder):
    run("sha256sum", "--check", "SHA256SUMS", cwd=DIST)
    assert_is_the_build(folder, "linux")


def test_the_notices_cover_all_that_is_bundled(folder):
    notices = (folder / NOTICES).read_text(encoding="utf-8")
    components = json.loads((folder / BILL).read_bytes())["components"]
    assert {"python", "numpy", "scipy", "PySide6_Essentials", "libxcb-cursor0"} <= {each["name"] for each in components}
    credits = ("GNU LESSER GENERAL PUBLIC", "Rotterdam", "Human Mortality Database", "University of Cambridge", "Noto")
    for words in (*credits, *(f"{each['name']} {each['version']}" for each in components)):
        assert words in notices


def test_the_commands(program):
    check_commands(program)


def test_the_bundled_examples(program, folder):
    studies = sorted(folder.glob("_internal/resources/examples/*.toml"))
    assert studies
    for study in studies:
        assert json.loads(program("run", study, "--json"))["analyses"]


def test_the_window(program):
    with virtual_display() as display, desktop(display, "linux") as screen:
        program.env["DISPLAY"] = display
        check_window(program, screen)
