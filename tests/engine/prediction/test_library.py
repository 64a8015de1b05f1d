import hashlib
import json
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest

from engine.errors import Refusal
from engine.prediction import library
from engine.prediction.calculator_file import read_calculator, save_calculator
from engine.prediction.outlook.calculation import calculate
from engine.prediction.outlook.records import outlook_json
from engine.settings import site_folder
from tests.calculator_support import EVERY_KIND, any_consultation, calculator_of

ROOT = Path(__file__).parents[3]


def test_the_shipped_files_are_what_their_script_writes(tmp_path):
    subprocess.run([sys.executable, ROOT / "packaging" / "calculators" / "write.py", tmp_path], check=True)
    assert sorted(path.stem for path in tmp_path.iterdir()) == sorted(library.BUILT_IN_NAMES)
    for path in tmp_path.iterdir():
        assert json.loads(path.read_bytes()) == json.loads((library.BUILT_IN_FOLDER / path.name).read_bytes())


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_a_saved_calculator_predicts_what_it_did(kind, tmp_path):
    calculator = calculator_of(kind)
    save_calculator(calculator, path := tmp_path / "c.sdcalc")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    consultation = any_consultation(calculator, np.random.default_rng(2))
    before, after = (outlook_json(calculate(each, consultation)) for each in (calculator, read_calculator(path)))
    assert after == before


def test_the_checksum_is_the_documented_one(tmp_path):
    save_calculator(calculator_of("blocks"), tmp_path / "c.sdcalc")
    stored = json.loads((tmp_path / "c.sdcalc").read_bytes())
    compact = json.dumps(stored["calculator"], sort_keys=True, separators=(",", ":"))
    assert stored["checksum"] == hashlib.sha256(compact.encode()).hexdigest()


def test_a_file_that_changes_is_read_again():
    for title in ("First", "The second"):
        calculator = msgspec.structs.replace(calculator_of("oesophageal"), title=title)
        save_calculator(calculator, library.user_calculators_folder() / "c.sdcalc")
        assert library.user_entries()[0].calculator.title == title


def test_bad_files_are_refused_with_the_reason_and_the_others_load():
    folder, good = library.user_calculators_folder(), (library.BUILT_IN_FOLDER / "oesophageal.sdcalc").read_bytes()
    folder.mkdir()
    files = {
        "altered": (good.replace(b"-1.26", b"-1.25"), "was altered"),
        "cut": (good[:900], "is damaged"),
        "good": (good, ""),
        "newer": (good.replace(b'"format": 1', b'"format": 2'), "newer Survival Desk"),
    }
    for name, (content, _) in files.items():
        (folder / f"{name}.sdcalc").write_bytes(content)
    for entry, (_, reason) in zip(library.user_entries(), files.values(), strict=True):
        assert reason in entry.refusal
        assert (entry.calculator is None) == bool(reason)


def test_a_calculator_whose_parts_do_not_fit_is_not_saved(tmp_path):
    calculator = calculator_of("oesophageal")
    with pytest.raises(Refusal, match="needs an input 'age'"):
        save_calculator(msgspec.structs.replace(calculator, inputs=calculator.inputs[1:]), tmp_path / "c.sdcalc")


def test_a_site_folder_is_missed_only_if_the_site_named_it():
    assert library.site_entries() == []
    (site_folder() / "site.toml").write_text('calculators = "gone"')
    (entry,) = library.site_entries()
    assert "cannot be reached" in entry.refusal


def test_finding_by_name_file_and_words(tmp_path):
    ours = msgspec.structs.replace(calculator_of("oesophageal"), name="ours", title="Magsäck")
    save_calculator(ours, library.site_calculators_folder() / "a.sdcalc")
    assert library.find_calculator("OURS", tmp_path).title == "Magsäck"
    assert library.find_calculator("a.sdcalc", library.site_calculators_folder()).title == "Magsäck"
    assert [entry.path.name for entry in library.search(library.library_entries(), "site MAGSÄCK")] == ["a.sdcalc"]
    with pytest.raises(Refusal, match='Did you mean "oesophageal"'):
        library.find_calculator("esophageal", tmp_path)
    save_calculator(ours, library.user_calculators_folder() / "b.sdcalc")
    with pytest.raises(Refusal, match="Several calculators"):
        library.find_calculator("ours", tmp_path)
