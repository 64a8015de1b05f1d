"""What every installed copy must be able to do, through its public commands and its real window."""

import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from bundling.layout import VERSION, release
from bundling.processes import run
from pypdf import PdfReader

from tests.packaging.screen import wait_until
from tests.support import SAMPLE_ROLES, SAMPLES

PATIENT = "age=65 sex=male education_over_12=no histology=squamous chemotherapy=no stage=III margin=R0 reoperation=no"
CALCULATION = (*PATIENT.split(), "--survived", "1")
SAME_PATIENT_TYPED = "1\t\t\t65\tm\tn\ts\tn\tIII\tR0\tn"
STUDY = f"""format = 1
[cohort]
file = "Patienter på Söder.xlsx"
{SAMPLE_ROLES}
reference = {{ sex = "Female", stage = "I" }}
[[analysis]]
name = "Any death"
kind = "cox"
predictors = ["age", "sex", "stage"]
"""


@dataclass(frozen=True)
class Installed:
    console: tuple
    windowed: tuple
    env: dict
    work: Path  # a folder that it may write to
    name: Callable = str  # a path, as it would call it

    def __call__(self, *words, status=0):
        words = [self.name(word) if isinstance(word, Path) else word for word in words]
        return run(*self.console, *words, env=self.env, cwd=self.work, seconds=600, status=status)


def write_study(folder):
    shutil.copy(SAMPLES / "clean.xlsx", folder / "Patienter på Söder.xlsx")
    (folder / "Yearly report.toml").write_text(STUDY, encoding="utf-8")
    return folder / "Yearly report.toml"


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def assert_is_the_build(folder, system):
    for line in release(f"-{system}-files.sha256").read_text(encoding="utf-8").splitlines():
        digest, name = line.split("  ", 1)
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest, name


def check_commands(program):
    assert program("--version").strip() == f"Survival Desk {VERSION}"
    report = program.work / "self-check.pdf"
    program("self-check", "--report", report)
    assert VERSION in pdf_text(report)
    program("calc", "oesophageal", "age=65", status=2)
    page = program.work / "Zoë 山.pdf"
    program("calc", "oesophageal", *CALCULATION, "--pdf", page)
    _assert_patient_page(program, page)
    _check_study(program)


def _assert_patient_page(program, page):
    (risk,) = json.loads(program("calc", "oesophageal", *CALCULATION, "--at", "5", "--json"))["tables"]["risk"]
    text = pdf_text(page)
    assert len(PdfReader(page).pages) == 1
    assert "Squamous cell" in text
    assert f"about {round(100 * risk['alive'])} " in text


def _check_study(program):
    study, work = write_study(program.work), program.work
    outputs = ("--xlsx", work / "results.xlsx", "--pdf", work / "results.pdf", "--save-calculators", work / "models")
    _assert_fit_agrees_with_r(program("run", study, "--json", *outputs))
    assert "Any death" in pdf_text(work / "results.pdf")
    assert len(openpyxl.load_workbook(work / "results.xlsx").sheetnames) > 1
    published = work / "models" / "Any death.sdcalc"
    answer = json.loads(program("calc", published, "age=65", "sex=Male", "stage=II", "--at", "3", "--json"))
    assert 0 < answer["tables"]["risk"][0]["alive"] < 1

    # Each of these is read by a library that nothing else loads.
    table = pd.read_csv(SAMPLES / "clean.csv", dtype={"patient_id": str}, keep_default_na=False)
    table.to_stata(work / "export.dta", write_index=False)
    table.assign(ward="Kirurgavdelningen på Södersjukhuset").to_csv(work / "export.csv", index=False, encoding="cp1252")
    for export in ("export.dta", "export.csv"):
        _assert_fit_agrees_with_r(program("run", study, "--json", "--data", work / export))


def _assert_fit_agrees_with_r(printed):
    expected = json.loads((SAMPLES / "expected.json").read_bytes())["values"]["clean"]["cox"][0]["coef"]
    rows = json.loads(printed)["analyses"]["Any death"]["tables"]["coefficients"]
    assert [row["estimate"] for row in rows] == pytest.approx(list(expected.values()), abs=1e-6)


def check_window(program, screen):
    page, study = program.work / "From the window.pdf", write_study(program.work)
    with screen.showing(program.windowed, program.env, program.work) as process:
        screen.wait_for_window("Survival Desk")
        screen.type(SAME_PATIENT_TYPED)
        _answer_file_dialog(screen, "alt+s", "Save the patient's page", program.name(page))
        wait_until(page.exists, "the patient's page")
        screen.wait_for_window("Survival Desk")
        screen.save("1-calculator")

        _answer_file_dialog(screen, "ctrl+o", "Open", program.name(study))
        screen.wait_for_window(study.stem)
        screen.save("2-cohort")
        for number, tab in enumerate(("models", "validation", "life-tables", "trends"), 3):
            before = screen.page()
            screen.press(f"ctrl+{number}")
            screen.wait_for_new_page(before)
            screen.save(f"{number}-{tab}")
        # The export is offered only once the study's model has been fitted.
        for keys, title in ((("alt+f", "w"), "Export the study"), (("F1",), "manual"), (("alt+h", "a"), "About")):
            screen.press(*keys)
            screen.wait_for_window(title)
            screen.save(title.split()[0].lower())
            screen.close_dialog("Escape")
            screen.wait_for_window(study.stem)
        screen.press("ctrl+s")
        screen.wait_for_window(f"{study.stem} –")  # with no star for unsaved changes
        screen.press("ctrl+q")
        assert process.wait(120) == 0
    _assert_patient_page(program, page)


def _answer_file_dialog(screen, key, title, name):
    screen.press(key)
    screen.wait_for_window(title)
    screen.press("Home", "shift+End")  # Wine's dialog does not select the suggested name
    screen.type(name)
    screen.close_dialog("Return")
