"""`python -m tests.reference.verification` runs the reference tests and writes docs/verification.md."""

import json
import platform
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from engine import __version__
from engine.results.display import percent_text
from tests.reference.cases import DIFFERENCES, FOLDER

ROOT = Path(__file__).parents[2]
METHODS = {
    "kaplan_meier": "Kaplan-Meier, log-rank, restricted mean",
    "aalen_johansen": "Aalen-Johansen, Gray's test",
    "cox": "Cox",
    "cause_specific_cox": "Cause-specific Cox",
    "fine_gray": "Fine-Gray",
    "royston_parmar": "Royston-Parmar",
    "mixture": "Mixture of competing risks",
    "validation": "Validation",
    "temporal_recalibration": "Temporal recalibration",
    "life_expectancy": "Life expectancy from a life table",
    "expected_survival": "Expected survival, SMR",
    "relative_survival": "Relative and net survival",
    "period_relative_survival": "Period relative survival",
    "joinpoint": "Joinpoint trends",
    "oesophageal": "Oesophageal calculator",
    "predict_breast": "PREDICT Breast",
}
# For the cases that have no file in expected/ to name their source.
OTHER_SOURCES = {
    "kaplan_meier": "R 4.2.2; survival 3.5-3, to six decimals",
    "life_expectancy": "The life-table formula worked separately, to two decimals",
    "expected_survival": "Wang and colleagues' program and the formulas, to six decimals; R survival 3.5-3, to four",
    "joinpoint": "JPSurv 3.0.20",
    "oesophageal": "The published coefficients worked separately, to six decimals",
    "predict_breast": "The authors' R package, predictv30r 0.3.2, to six decimals of a percentage",
}
PAGE = """\
# Verification

Every method is tested against results worked out elsewhere, mostly by R on public cohorts. This is what the tests found
for Survival Desk {version} on {system}.

| Method | Reference | Cases | Values | Largest difference | Share of tolerance |
|---|---|--:|--:|--:|--:|
{rows}

- **Values** counts comparisons: estimates, errors, limits, test statistics and predictions.
- **Largest difference** is absolute for values up to 1, and relative above that. 1e-06 is one millionth.
- **Share of tolerance** is the nearest that any value came to failing. Against a rounded reference it can approach
  100% from the rounding alone.

relsurv approximates an integral that is exact here, which accounts for the difference in net survival. One stored case
is left out: it uses R's rule of changing the calendar year on birthdays, which is not offered.

Agreement shows that a method is computed correctly, not that a model suits your patients: for that,
[validate it](validation.md).

## On your own computer

**Help > Self-check** recomputes one case of every method and both published calculators, reads a workbook and draws a
PDF. It takes a few seconds. **Save PDF** gives a report to file, with the version, the computer and each method's
largest difference. Run it after installing or upgrading.

    survival-desk self-check [--report FILE.pdf] [--json]

The command exits with 0 if all pass, or else with 2 and the value that differs. It writes nothing but the report asked
for. `--json` prints `passed`, `notes` and the tables `system`, `checks` and `sources`.

## Renewing the figures

`python -m tests.reference.verification` writes this page. It needs the JPSurv cases and the life-table downloads, which
may not be redistributed. `Rscript tests/reference/self_check.R` writes the self-check's reference values, after a
change to its study or to the example data.
"""


def reference_tests():
    files = sorted((ROOT / "tests").rglob("test_*.py"))
    texts = {str(file): file.read_text(encoding="utf-8") for file in files}
    return [file for file, text in texts.items() if "assert_matches(" in text or "assert_close(" in text]


def table_rows(differences):
    """One for each method and source."""
    for method in sorted(differences, key=list(METHODS).index):
        file = FOLDER / "expected" / f"{method}.json"
        listed = json.loads(file.read_text(encoding="utf-8")) if file.is_file() else []
        tools = {case["id"]: case["tool"] for case in listed}
        by_source = defaultdict(list)
        for case, record in differences[method].items():
            by_source[tools.get(case) or OTHER_SOURCES[method]].append(record)
        for source, records in sorted(by_source.items(), key=lambda item: item[0] not in tools.values()):
            values, largest, share = zip(*records, strict=True)
            figures = f"{len(records)} | {sum(values):,} | {max(largest):.0e} | {percent_text(max(share))}"
            yield f"| {METHODS[method]} | {source} | {figures} |"


def main():
    if pytest.main(["-q", *reference_tests()]) != pytest.ExitCode.OK:
        sys.exit("The page was not written: a reference test failed.")
    if unchecked := METHODS.keys() - DIFFERENCES.keys():
        sys.exit(f"The page was not written: no reference test ran for {', '.join(sorted(unchecked))}.")
    system = f"{platform.system()} ({platform.machine()})"
    page = PAGE.format(version=__version__, system=system, rows="\n".join(table_rows(DIFFERENCES)))
    (ROOT / "docs" / "verification.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
