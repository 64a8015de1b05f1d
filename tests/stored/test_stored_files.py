"""What a release saved must open in every later one. Each folder was written by a release, and is never edited."""

import json
import shutil
from pathlib import Path

import pytest

from desktop_app.command_line import main
from engine.analyses.study import read_study
from engine.settings import load_preferences, user_folder

FOLDERS = sorted(Path(__file__).parent.glob("format_*"))


def flattened(row):
    return {key: value for key, value in row.items() if isinstance(value, float)} | row["dead_by_cause"]


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def folder(request):
    shutil.copytree(request.param / "home", user_folder(), dirs_exist_ok=True)
    return request.param


def test_calculators_give_the_same_answers_with_the_imported_life_table(folder, capsys):
    answers = json.loads((folder / "answers.json").read_bytes())
    assert answers.keys() == {file.name for file in folder.glob("*.sdcalc")}
    for name, then in answers.items():
        assert main(["calc", str(folder / name), *then["words"].split(), "--json"]) == 0
        (now,) = json.loads(capsys.readouterr().out)["tables"]["risk"]
        assert flattened(now) == pytest.approx(flattened(then["risk"]), rel=1e-9), name


def test_the_study_runs_whole(folder, capsys):
    assert main(["run", str(folder / "study.toml"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["analyses"]
    assert len(found) == (folder / "study.toml").read_text(encoding="utf-8").count("[[analysis]]")
    study = read_study(folder / "study.toml")
    assert (study.analysis("cox").strata, study.analysis("royston_parmar").time_varying) == ("sex", {"sex": 1})


def test_the_preferences_are_kept(folder):
    assert (load_preferences().hospital, load_preferences().paper) == ("Example Hospital", "Letter")
