"""Every analysis through the command line and the window, at each size and shape.

`python -m tests.benchmarks.scale [COLUMN ...]` prints the tables of docs/performance.md. Linux only.
"""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from tests.benchmarks.harness import GASTRIC_ROWS, registry_file

SIZES = {"60": 60, "10,000": 10_000, "180,462": GASTRIC_ROWS, "1.8 million": 1_800_000}
SHAPES = ("no ties", "delayed entry", "500 strata", "100 predictors")
# analysis -> the tab and the page that show it
PAGES = {
    "describe": ("Cohort", "Table 1"),
    "curves": ("Cohort", "Survival curves"),
    "cox": ("Models",),
    "fine_gray": ("Models",),
    "royston_parmar": ("Models",),
    "mixture": ("Models",),
    "template": ("Models", "Fit a template"),
    "predict": ("Models", "Predict"),
    "compare": ("Models", "Compare"),
    "validate": ("Validation",),
    "recalibrate": ("Validation", "Recalibrate"),
    "population": ("Life tables",),
    "trends": ("Trends",),
}
SAVING = "save all"


def shaped_cohort(column):
    """The [cohort] table and the predictors for a size or a shape."""
    from engine.analyses.study import as_table
    from tests.simulated_registry import PREDICTORS, registry_choices, simulate

    path = registry_file(SIZES.get(column, GASTRIC_ROWS))
    cohort, predictors = as_table(registry_choices(path)), list(PREDICTORS)
    if column in SIZES:
        return cohort, ["age", "sex"] if column == "60" else predictors
    table, random = simulate(GASTRIC_ROWS, seed=2), np.random.default_rng(3)
    table["days"] = (table.pop("last_contact") - table["diagnosis_date"]).dt.days
    path = path.with_stem(column.replace(" ", "_"))
    cohort |= {"file": str(path), "time": "days", "time_unit": "days"}
    del cohort["end_date"]
    measured = {
        f"x{n}": random.normal(size=len(table)).round(4)
        for n in range({"no ties": 5, "100 predictors": 87}.get(column, 0))
    }
    table = table.assign(**measured)
    if column == "no ties":
        table["days"] -= random.random(len(table))
    elif column == "delayed entry":
        table["entered"], cohort["entry"] = (table["days"] * random.random(len(table)) * 0.5).astype(int), "entered"
    elif column == "500 strata":
        table["centre"] = [f"C{number}" for number in random.integers(500, size=len(table))]
    table.to_csv(path, index=False)
    return cohort, [*predictors, *measured]


def analyses(column, predictors):
    model = {"predictors": predictors}
    cox = model | ({"strata": "centre"} if column == "500 strata" else {})
    options = {
        "describe": {"group": "sex"},
        "curves": {"group": "stage"},
        "cox": cox,
        "smaller": cox | {"kind": "cox", "predictors": predictors[:-1]},
        "fine_gray": model | {"cause": "cancer"},
        "royston_parmar": model,
        "mixture": model,
        "template": {"template": "gastric"},
        "predict": {"model": "cox", "group": "sex"},
        "compare": {"models": ["cox", "smaller"]},
        "validate": {"model": "cox", "times": [1, 3, 5]},
        "recalibrate": {"model": "cox"},
        "population": {"life_table": "us"},
        "trends": {"life_table": "us"},
    }
    return {name: {"name": name, "kind": name, **options[name]} for name in options}


def through_command_line(study, name):
    """Seconds and peak megabytes, or None if it is refused."""
    command = [sys.executable, "-m", "desktop_app", "run", study, "--json"]
    if name == SAVING:
        saved = study.with_name("saved")
        command += [
            "--pdf",
            saved.with_suffix(".pdf"),
            "--xlsx",
            saved.with_suffix(".xlsx"),
            "--save-calculators",
            saved,
        ]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        output, error = process.stdout.read(), process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 2), error.decode()
    if process.returncode:
        print(f"{name}: {error.decode().strip()}", file=sys.stderr)
        return None
    whole, found = time.perf_counter() - began, json.loads(output)
    seconds = {step: each["seconds"] for step, each in {"import": found["cohort"], **found["analyses"]}.items()}
    return whole - sum(seconds.values()) if name == SAVING else seconds[name], usage.ru_maxrss / 1024


def through_window(study):
    """For each step, the seconds until its result is on show and the longest stall."""
    from desktop_app.widgets.analysis_panel import AnalysisPanel
    from tests.benchmarks.stalls import quiet_window, timed
    from tests.desktop_app.driving import answer_file_dialogs, choose, click, go_to, menu, open_dialog, shown

    window, found = quiet_window(), {}
    found["import"] = timed(lambda: window.open_file(study))
    for request in window.study.session.study.analyses:
        steps = [lambda page=page: go_to(window, page) for page in PAGES[request.kind]]
        if PAGES[request.kind] == ("Models",):
            steps.append(lambda name=request.name: choose(window, "Model shown", name))
        found[request.name] = timed(*steps)
        assert all(panel.findings for panel in shown(window, AnalysisPanel)), request.name

    def save(button, suffix):
        answer_file_dialogs(patch, study.with_name("saved").with_suffix(suffix))
        click(open_dialog(), button)

    with pytest.MonkeyPatch.context() as patch:
        found[SAVING] = timed(
            lambda: menu(window, "File", "Export"),
            lambda: save("Save PDF", ".pdf"),
            lambda: save("Save workbook", ".xlsx"),
        )
    return found


def measure(column):
    """step -> (seconds, megabytes, seconds in the window, stall)."""
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts from its parent's, so this one stays small
        cohort, predictors = pool.submit(shaped_cohort, column).result()
    study, asked, found = Path(cohort["file"]).with_suffix(".toml"), analyses(column, predictors), {}

    def write(*tables):
        study.write_text(tomli_w.dumps({"format": 1, "cohort": cohort, "analysis": list(tables)}), encoding="utf-8")

    for name in ("import", *asked):
        table = asked.get(name, {})
        write(*(asked[each] for each in (table.get("model"), *table.get("models", ()), name) if each in asked))
        if figures := through_command_line(study, name):
            found[name] = figures
    write(*(table for name, table in asked.items() if name in found))
    found[SAVING] = through_command_line(study, SAVING)
    run = subprocess.run(
        [sys.executable, "-m", "tests.benchmarks.scale", str(study)], stdout=subprocess.PIPE, check=True
    )
    return {name: (*found[name], *figures) for name, figures in json.loads(run.stdout).items()}


def main(columns):
    found = {column: measure(column) for column in columns}
    cells = {
        "Command line: seconds (peak MB)": lambda figures: f"{figures[0]:.2f} ({figures[1]:,.0f})",
        "Window: seconds (longest stall, ms)": lambda figures: f"{figures[2]:.1f} ({1000 * figures[3]:.0f})",
    }
    for title, cell in cells.items():
        print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
        for step in ("import", *PAGES, SAVING):
            print(f"| `{step}` | {' | '.join(cell(found[c][step]) if step in found[c] else '–' for c in columns)} |")


if __name__ == "__main__":
    os.environ.update(OPENBLAS_NUM_THREADS="1", QT_QPA_PLATFORM="offscreen")
    if sys.argv[1:] and sys.argv[1].endswith(".toml"):
        print(json.dumps(through_window(Path(sys.argv[1]))))
    else:
        main(sys.argv[1:] or [*SIZES, *SHAPES])
