import json
import subprocess
import sys

import pytest
from pypdf import PdfReader

from desktop_app.command_line import main
from engine.settings import site_folder
from tests.calculator_support import BREAST_PATIENT, PAPER_PATIENT


def pairs(answers):
    return [f"{name}={value}" for name, value in answers.items()]


OESOPHAGEAL = ["calc", "oesophageal", *pairs(PAPER_PATIENT)]


def risk_rows(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)["tables"]["risk"]


def test_json_has_a_row_for_each_time_asked(capsys):
    later, now = risk_rows(capsys, *OESOPHAGEAL, "--survived", "1", "--at", "3", "1")
    assert (later["time"], later["dead"], later["dead_by_cause"]["cancer"]) == pytest.approx(
        (3, 0.3053, 0.2177), abs=5e-5
    )
    assert now == {"time": 1, "alive": 1, "dead": 0, "dead_by_cause": {"cancer": 0, "other": 0}}


def test_order_case_and_decimal_commas_make_no_difference(capsys):
    clean = risk_rows(capsys, *OESOPHAGEAL, "--survived", "1.5", "--at", "3")
    typed = [pair.upper() for pair in pairs(PAPER_PATIENT)]
    assert risk_rows(capsys, "calc", "Oesophageal", "--survived", "1,5", "--at", "3", *typed) == clean


def test_version_2_takes_its_own_inputs_only(capsys):
    answers = {name: value for name, value in BREAST_PATIENT.items() if name not in ("pr", "smoker", "radiotherapy")}
    words = ["calc", "predict-breast-2.2", *pairs(answers), "micrometastases=", "--at", "10"]
    assert risk_rows(capsys, *words)[0]["alive"] == pytest.approx(0.8532, abs=5e-5)
    assert main([*words, "radiotherapy=yes"]) == 2


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (OESOPHAGEAL, "already survived 1 year"),
        ([*OESOPHAGEAL[:-1], "--survived", "2"], "reoperation (no or yes)"),
        ([*OESOPHAGEAL, "--survived", "2", "--at", "6"], "no further than 5 years"),
        ([*OESOPHAGEAL, "--survived", "nan"], "--survived"),
        ([*OESOPHAGEAL, "age=70", "--survived", "2"], "given twice"),
        ([*OESOPHAGEAL, "stag=II", "--survived", "2"], 'Did you mean "stage"'),
        ([*OESOPHAGEAL, "II", "--survived", "2"], "NAME=VALUE"),
        (["calc", "general-population", "age=60", "sex=male"], "--life-table"),
        (["calc", "gone.sdcalc"], "There is no file"),
    ],
)
def test_a_refusal_exits_2_with_no_number(words, reason, capsys):
    assert main(words) == 2
    printed = capsys.readouterr()
    assert reason in printed.err
    assert printed.out == ""


def test_the_page_follows_the_sites_settings(qapp, tmp_path, capsys):
    (site_folder() / "site.toml").write_text('hospital = "Example Clinic"\npaper = "Letter"\nlife_table = "finland"')
    assert main([*OESOPHAGEAL, "--survived", "2", "--pdf", str(tmp_path / "page.pdf")]) == 0
    (page,) = PdfReader(tmp_path / "page.pdf").pages
    assert (page.mediabox.width, page.mediabox.height) == (612, 792)
    assert {"Example", "Finland"} <= set(page.extract_text().split())


def test_the_page_leads_up_to_the_time_asked_for_year_by_year(tmp_path, capsys):
    rows = risk_rows(capsys, *OESOPHAGEAL, "--survived", "1", "--at", "3.5", "--pdf", str(tmp_path / "page.pdf"))
    assert [row["time"] for row in rows] == [3.5]
    text = " ".join(PdfReader(tmp_path / "page.pdf").pages[0].extract_text().split())
    assert "Years after surgery 2 3 3.5 Alive" in text
    assert "later (3 years 6 months after surgery)" in text


def test_without_a_page_it_loads_neither_qt_nor_the_large_libraries():
    script = (
        "import sys; from desktop_app.command_line import main; main(sys.argv[1:]);"
        "sys.exit(bool({'PySide6', 'pandas', 'scipy'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", script, *OESOPHAGEAL, "--survived", "2"], check=True, capture_output=True)
