import datetime as dt
import os

import numpy as np
import pytest
from msgspec.structs import replace

import resources
from engine.analyses.study import Study, answered, read_study, request_from, save_study
from engine.analyses.workspace import Workspace
from engine.cohort.choices import CohortChoices
from engine.cohort.selection import Keep
from engine.errors import Question, Refusal
from engine.files import save_bytes
from engine.progress import silent
from tests.support import make_cohort

COX = {"name": "model", "kind": "cox", "predictors": ["x"]}


def written(tmp_path, text):
    (tmp_path / "study.toml").write_text(text, encoding="utf-8")
    return tmp_path / "study.toml"


@pytest.mark.parametrize("example", ["breast_cancer", "simulated_registry"])
def test_a_saved_study_reads_back_equal_and_finds_its_files(example, tmp_path):
    study = read_study(resources.ROOT / "examples" / f"{example}.toml")
    save_study(study, tmp_path / "copy.toml")
    copy = read_study(tmp_path / "copy.toml")
    assert copy.analyses == study.analyses
    for name, choices in study.cohorts.items():
        assert (copy.folder / copy.cohorts[name].file).samefile(study.folder / choices.file)
        assert replace(copy.cohorts[name], file=choices.file) == choices


def test_a_study_moves_with_its_spreadsheet_and_keeps_dates_and_odd_text(tmp_path):
    (tmp_path / "år 1.csv").touch()
    choices = CohortChoices(file=str(tmp_path / "år 1.csv"), keep=(Keep(column='a "b"', min=dt.date(2020, 2, 29)),))
    save_study(Study({None: choices}), tmp_path / "study.toml")
    assert read_study(tmp_path / "study.toml").cohorts[None] == replace(choices, file="år 1.csv")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("format = 2", "newer"),
        ("format = ", "not a readable"),
        ("[cohort]\nfile = 'a.csv'", "format"),
        ("format = 1\n[cohort]\nfile = 'a.csv'\nstatsu = 'x'", '"status"'),
        ("format = 1\n[cohort]\nfile = 'a.csv'\ntime_unit = 'fortnights'", "time_unit"),
        ("format = 1\n[[analysis]]\nname = 'a'\nkind = 'Cox'", '"cox"'),
        ("format = 1\n[[analysis]]\nname = 'a'\nkind = 'cox'\nhorizon = -1", "horizon"),
        ("format = 1\n" + "[[analysis]]\nname = 'a'\nkind = 'curves'\n" * 2, "Two analyses"),
    ],
)
def test_a_faulty_study_is_refused_by_what_is_wrong(tmp_path, text, named):
    with pytest.raises(Refusal, match=named):
        read_study(written(tmp_path, text))


def test_a_study_saved_by_notepad_is_read(tmp_path):
    assert (
        read_study(written(tmp_path, "\ufeffformat = 1\r\n[cohort]\r\nfile = 'a.csv'\r\n")).cohorts[None].file
        == "a.csv"
    )


def test_an_answer_goes_under_its_key_and_keeps_the_others():
    choices = CohortChoices(file="a.csv", missing_codes={"other": (9,)})
    assert answered(choices, Question(("missing_codes", "lab"), ""), [999]).missing_codes == {
        "other": (9,),
        "lab": (999,),
    }


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, os.strerror(28))

    save_bytes(tmp_path / "file", b"old")
    monkeypatch.setattr("engine.files.fsync", full)
    with pytest.raises(Refusal, match="could not be saved"):
        save_bytes(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


class TestFindingsLastAsLongAsTheirInputs:
    @pytest.fixture
    def workspace(self):
        random = np.random.default_rng(1)
        cohort = make_cohort(random.exponential(size=80), np.ones(80), {"x": random.normal(size=80)})
        requests = (request_from(COX), request_from({"name": "use", "kind": "predict", "model": "model"}))
        workspace = Workspace(Study({None: CohortChoices(file="a.csv")}, requests), {None: cohort})
        workspace.findings(requests[1], silent)
        return workspace

    @staticmethod
    def held(workspace):
        return [request.name for request in workspace.study.analyses if workspace.known(request)]

    def test_another_analysis_disturbs_nothing(self, workspace):
        study = workspace.study.with_analysis(request_from(COX | {"name": "other"}))
        assert self.held(workspace.changed_to(study)) == ["model", "use"]

    def test_changing_a_model_drops_what_used_it(self, workspace):
        study = workspace.study.with_analysis(request_from(COX | {"ties": "breslow"}))
        changed = workspace.changed_to(study)
        assert self.held(changed) == self.held(changed.with_findings_of(workspace)) == []

    def test_another_cohort_drops_everything(self, workspace):
        changed = workspace.changed_to(workspace.study, {None: workspace.cohorts[None].take(np.arange(50))})
        assert self.held(changed) == self.held(changed.with_findings_of(workspace)) == []

    def test_analyses_that_use_each_other_are_refused(self, workspace):
        circle = request_from({"name": "model", "kind": "predict", "model": "use"})
        with pytest.raises(Refusal, match="its own model"):
            workspace.changed_to(workspace.study.with_analysis(circle)).findings(circle, silent)


def test_one_value_stands_for_a_list_of_it(tmp_path):
    text = """format = 1
        [cohort]
        file = "a.csv"
        outcomes = { alive = <0>, dead = <"Dead"> }
        keep = <{ column = "stage", values = <"II"> }>
        [[analysis]]
        name = "check"
        kind = "validate"
        model = "oesophageal"
        times = <3>
        inputs = { age = "years", sex = { column = "gender", levels = { male = <1>, female = <"F"> } } }
        """
    bare = read_study(written(tmp_path, text.replace("<", "").replace(">", "")))
    assert bare == read_study(written(tmp_path, text.replace("<", "[").replace(">", "]")))
    assert bare.analyses[0].inputs["sex"].levels == {"male": (1,), "female": ("F",)}
