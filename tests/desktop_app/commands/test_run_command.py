import json
import shutil

import pytest
from pypdf import PdfReader
from python_calamine import CalamineWorkbook

from desktop_app.command_line import main
from tests.support import SAMPLE_ROLES, SAMPLES

STUDY = f"""
format = 1

[cohort]
file = "clean.csv"
{SAMPLE_ROLES}

[[analysis]]
name = "curves"
kind = "curves"
times = [5, 50]

[[analysis]]
name = "a/b"
kind = "cox"
predictors = ["age", "sex", "stage"]
"""


@pytest.fixture
def run(tmp_path, capsys):
    shutil.copy(SAMPLES / "clean.csv", tmp_path)
    (tmp_path / "study.toml").write_text(STUDY)

    def run(*words):
        status = main(["run", str(tmp_path / "study.toml"), *map(str, words)])
        return status, *capsys.readouterr()

    return run


def test_json_has_the_public_shape_and_rs_values(run):
    status, out, _ = run("--json")
    found = json.loads(out)
    assert status == 0
    assert set(found) == {"cohort", "analyses"}
    assert set(found["cohort"]) == set(found["analyses"]["curves"]) == {"tables", "notes", "seconds"}
    assert found["cohort"]["tables"]["summary"][0]["person_years"] == pytest.approx(286.0698, abs=1e-4)
    survival = [row["estimate"] for row in found["analyses"]["curves"]["tables"]["survival"]]
    assert survival == [pytest.approx(0.491970, abs=1e-6), None]
    coefficients = {row["term"]: row["estimate"] for row in found["analyses"]["a/b"]["tables"]["coefficients"]}
    assert coefficients["stage=IV"] == pytest.approx(1.15791, abs=1e-5)


def test_a_question_exits_2_and_names_its_key(run):
    status, out, error = run("--data", SAMPLES / "10_filtered_rows.xlsx", "--json")
    assert (status, out) == (2, "")
    assert 'hidden_rows = "include"' in error


def test_a_report_a_workbook_and_a_calculator_that_calc_can_use(qapp, run, tmp_path, capsys):
    status, out, _ = run(
        "--pdf", tmp_path / "r.pdf", "--xlsx", tmp_path / "r.xlsx", "--save-calculators", tmp_path / "c"
    )
    assert status == 0
    assert "Kaplan-Meier" in out
    assert "a/b: Cox model" in PdfReader(tmp_path / "r.pdf").pages[0].extract_text()
    assert len(CalamineWorkbook.from_path(tmp_path / "r.xlsx").sheet_names) >= 3
    (calculator,) = (tmp_path / "c").iterdir()
    assert main(["calc", str(calculator), "age=65", "sex=Male", "stage=II", "--at", "3", "--json"]) == 0
    (risk,) = json.loads(capsys.readouterr().out)["tables"]["risk"]
    assert risk["alive"] + risk["dead"] == pytest.approx(1)


def test_the_spreadsheet_is_never_overwritten(run, tmp_path):
    assert run("--xlsx", tmp_path / "clean.csv")[0] == 2
    assert (tmp_path / "clean.csv").read_bytes() == (SAMPLES / "clean.csv").read_bytes()


def test_without_a_display_the_window_says_so(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("ctypes.CDLL", lambda _: None)
    monkeypatch.setattr("sys.platform", "linux")
    assert main([]) == 2
    assert "no display" in capsys.readouterr().err


def test_a_missing_system_library_is_named_with_its_remedy(monkeypatch, capsys):
    def missing(_):
        raise OSError("libxcb-cursor.so.0: cannot open shared object file")

    for name in ("WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("ctypes.CDLL", missing)
    monkeypatch.setattr("sys.platform", "linux")
    assert main([]) == 2
    error = capsys.readouterr().err
    assert "libxcb-cursor.so.0" in error
    assert "apt-get install" in error
