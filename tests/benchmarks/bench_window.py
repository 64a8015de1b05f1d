"""The longest stall in what the window does besides showing an analysis, with 180,462 patients."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import tomli_w

from tests.benchmarks.harness import Measurement
from tests.benchmarks.scale import analyses, shaped_cohort
from tests.benchmarks.stalls import quiet_window, timed
from tests.desktop_app import driving

PUBLISH = [
    ("click", "Publish as calculator"),
    ("type_into", "Who it is for", "Simulated patients"),
    ("click", "The rest are known"),
    ("click", "Publish"),
]


def jobs(folder, spreadsheet):
    """job -> its steps, each an action of `driving` with its words. "file" answers the next file dialog."""
    return {
        "open the study": [("drop", folder / "study.toml")],
        "look at the import": [("go_to", "Import"), ("click", "Filters, bands")],
        "add a filter": [
            ("go_to", "Models"),
            ("click", "Which patients"),
            ("click", "Add a filter"),
            ("click", "Cancel"),
        ],
        "save a model's report": [("file", folder / "model.pdf"), ("click", "Save PDF")],
        "match 100 inputs": [("go_to", "Validation"), ("click", "Match the model's inputs")],
        "publish 100 inputs and open the calculator": [("go_to", "Models"), *PUBLISH],
        "a new patient with 100 inputs": [("type_into", "Years since diagnosis", "1"), ("click", "New patient")],
        "about that model": [("click", "About this model"), ("click", "Close")],
        "open a clinic list": [
            ("click", "Clinic list"),
            ("file", spreadsheet),
            ("click", "Open a spreadsheet"),
            ("click", "Close"),
        ],
        "fit and publish the gastric template": [
            ("go_to", "Models"),
            ("go_to", "Fit a template"),
            ("click", "Fit the template"),
            *PUBLISH,
        ],
        "the library": [("click", "Library"), ("click", "Cancel")],
        "save the study": [("menu", "File", "Save study")],
        "export the study as a workbook": [
            ("menu", "File", "Export"),
            ("file", folder / "study.xlsx"),
            ("click", "Save workbook"),
            ("click", "Close"),
        ],
        "the manual": [("menu", "Help", "Help for this tab"), ("click", "Close")],
    }


def publishing(job, *pages):
    def steps(folder, _spreadsheet):
        return {None: [("drop", folder / "study.toml"), *(("go_to", page) for page in pages)], job: PUBLISH}

    return steps


def measure():
    yield from stalls("100 predictors", "cox", jobs)
    yield from stalls("500 strata", "cox", publishing("publish a Cox model of 500 strata", "Models"))
    yield from stalls("no ties", "template", publishing("publish the template, no ties", "Models", "Fit a template"))


def stalls(shape, analysis, jobs):
    """A job with no name only prepares for the others."""
    cohort, predictors = shaped_cohort(shape)
    with TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder, os.environ["SURVIVAL_DESK_HOME"] = Path(name), name
        study = {"format": 1, "cohort": cohort, "analysis": [analyses(shape, predictors)[analysis]]}
        (folder / "study.toml").write_text(tomli_w.dumps(study), encoding="utf-8")
        window = quiet_window()

        def take(action, *words):
            if action == "file":
                driving.answer_file_dialogs(patch, *words)
            else:
                getattr(driving, action)(driving.open_dialog() or window, *words)

        for job, steps in jobs(folder, Path(cohort["file"])).items():
            _, stall = timed(*(partial(take, *step) for step in steps))
            if job:
                yield Measurement(f"Longest stall: {job}", stall, limit=0.1)
        window.hide()
