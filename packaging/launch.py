"""Run Survival Desk from a checkout, with the locked versions in an environment of its own.

python packaging/launch.py [ARGUMENTS]       the program
python packaging/launch.py test [ARGUMENTS]  the tests
python packaging/launch.py -m MODULE ...     any other tool in that environment
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LOCK = ROOT / "requirements.txt"


def prepare() -> None:
    stamp = ENVIRONMENT / "installed"
    wanted = hashlib.sha256(LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    if stamp.is_file() and stamp.read_text(encoding="ascii") == wanted:
        return
    print("Installing the locked versions into .venv. This happens once.", file=sys.stderr)
    venv.create(ENVIRONMENT, clear=True, with_pip=True)
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    for what in (["--require-hashes", "-r", str(LOCK)], ["--no-build-isolation", "-e", str(ROOT)]):
        if subprocess.call([*install, *what], stdout=sys.stderr):
            sys.exit("The libraries could not be installed; pip's message above says why.")
    stamp.write_text(wanted, encoding="ascii")


def main(words: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Survival Desk needs Python 3.11 or later.")
    prepare()
    if words[:1] == ["test"]:
        return subprocess.call([str(PYTHON), "-m", "pytest", "-n", "auto", *words[1:]], cwd=ROOT)
    if words[:1] == ["-m"]:
        return subprocess.call([str(PYTHON), *words], cwd=ROOT)
    return subprocess.call([str(PYTHON), "-P", "-m", "desktop_app", *words])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
