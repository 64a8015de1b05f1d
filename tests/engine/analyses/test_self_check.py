import json
import shutil

import pytest

import resources
from engine.analyses import self_check
from engine.errors import Cancelled, Refusal
from engine.progress import silent

WHOLE_PDF = b"%PDF-1.4 /Type /Page /FontFile2 /ToUnicode %%EOF\n"


@pytest.fixture
def only(tmp_path, monkeypatch):
    """Runs a copy of the self-check that holds the named cases, after `change` has altered their rows."""
    for folder in ("self_check", "examples"):
        shutil.copytree(resources.ROOT / folder, tmp_path / folder)
    monkeypatch.setattr(self_check, "FOLDER", tmp_path / "self_check")

    def run(*methods, change=lambda rows: None, pdf=WHOLE_PDF, progress=silent):
        path = self_check.FOLDER / "expected.json"
        cases = [case for case in json.loads(path.read_text()) if case["method"] in methods]
        change(cases[0]["rows"])
        path.write_text(json.dumps(cases))
        return self_check.run_self_check(lambda result: pdf, progress)

    return run


def passed(check):
    return {row["method"]: row["passed"] for row in check.result.table("checks").rows}


def test_a_value_just_outside_its_tolerance_fails_that_method_alone(only):
    def nudge(rows):
        rows[3]["values"]["estimate"] *= 1 + 1e-5

    check = only("Cox", "Reading a workbook", change=nudge)
    assert passed(check) == {"Cox": False, "Reading a workbook": True, "Writing a PDF": True}
    (failure,) = check.failures
    assert failure.startswith('Cox: "estimate" (coefficients, cause all, term nodes) is ')
    assert check.result.headline.startswith("1 of 3 checks failed. Do not use")


def test_a_row_that_was_not_computed_fails(only):
    check = only("Cox", change=lambda rows: rows[0]["where"].update(term="weight"))
    assert not passed(check)["Cox"]
    assert check.result.table("checks").rows[0]["largest_difference_text"] == "no value"


def test_a_missing_file_fails_its_methods_and_the_rest_are_still_checked(only, tmp_path):
    (tmp_path / "examples" / "rotterdam.csv").unlink()
    check = only("Cox", "Oesophageal calculator")
    assert passed(check) == {"Cox": False, "Oesophageal calculator": True, "Writing a PDF": True}
    assert "rotterdam.csv" in check.failures[0]


def test_a_pdf_without_its_font_fails(only):
    check = only("Reading a workbook", pdf=WHOLE_PDF.replace(b"/FontFile2", b""))
    assert check.failures == ("Writing a PDF: The file lacks an embedded font.",)


def test_cancelling_in_mid_fit_is_no_failure(only):
    calls = []

    def progress(done, doing):
        calls.append(doing)
        if len(calls) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        only("Cox", progress=progress)
    assert calls == ["Cox", "Cox"]


def test_damaged_reference_values_are_refused(only):
    with pytest.raises(Refusal, match="damaged"):
        only("Cox", change=lambda rows: rows[0].pop("values"))
