import json
import os
import subprocess
import sys

from pypdf import PdfReader

from desktop_app.command_line import main
from engine import __version__
from engine.prediction.mixture import MixtureModel


def test_every_method_passes_with_no_home_and_nothing_is_written(tmp_path):
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("SURVIVAL_DESK", "XDG_"))}
    environment |= {"HOME": str(tmp_path / "absent"), "TMPDIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", "desktop_app", "self-check", "--json"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    output = json.loads(done.stdout)
    assert output["passed"]
    assert len(output["tables"]["checks"]) == 17
    assert all(row["values"] and row["share_of_tolerance"] <= 1 for row in output["tables"]["checks"][:-1])
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_engine_exits_2_and_the_report_says_so(qapp, tmp_path, monkeypatch, capsys):
    right = MixtureModel.risk
    monkeypatch.setattr(MixtureModel, "risk", lambda *arguments, **options: right(*arguments, **options) * 0.999)
    assert main(["self-check", "--report", str(tmp_path / "report.pdf")]) == 2
    assert 'Oesophageal calculator: "dead"' in capsys.readouterr().err
    text = " ".join(" ".join(page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages).split())
    for words in ("1 of 17 checks failed", __version__, "Largest difference", "Fine-Gray yes 11", "NumPy"):
        assert words in text
