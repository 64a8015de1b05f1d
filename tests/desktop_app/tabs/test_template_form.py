from functools import cache

from PySide6.QtWidgets import QComboBox

from desktop_app.tabs.models.template_form import TemplateForm
from engine.columns import Labels
from engine.fitting.templates.mapping import with_columns
from tests.desktop_app.driving import (
    answer_file_dialogs,
    button,
    choose,
    click,
    named,
    panel_for,
    settle,
    type_into,
    visible_text,
)
from tests.simulated_registry import simulated_cohort

registry = cache(lambda: simulated_cohort(3000))


def fit(qtbot, panel):
    click(panel, "Fit the template")
    settle(qtbot)


def test_one_click_gives_a_calculator_and_a_change_blanks_it(qtbot):
    panel = panel_for(qtbot, TemplateForm, registry())
    assert named(panel, "SEER stage", QComboBox).currentText() == "Found: stage"
    fit(qtbot, panel)
    assert panel.findings.result.headline.startswith("20 models")
    assert button(panel, "Publish").isVisible()
    click(panel, "More options")
    type_into(panel, "Years of diagnosis", "2015-2019")
    assert panel.findings is None
    click(panel, "Keep unknown")
    type_into(panel, "Landmark for later inputs (years)", "1")
    fit(qtbot, panel)
    assert panel.findings.calculator.origin.years == (2015, 2019)
    assert panel.findings.calculator.model.known_at("treatment") == 1
    assert not panel.session.study.analyses[0].keep_unknown


def test_an_unfamiliar_value_is_asked_about_and_can_be_asked_again(qtbot):
    stage = registry().source.columns["stage"]
    renamed = Labels(stage.codes, tuple("M1" if level == "Distant" else level for level in stage.levels))
    panel = panel_for(qtbot, TemplateForm, with_columns(registry(), {"extent": renamed}))
    choose(panel, "SEER stage", "extent")
    fit(qtbot, panel)
    assert 'What does "M1" in "extent" mean?' in visible_text(panel)
    click(panel, "Distant")
    settle(qtbot)
    (saved,) = panel.session.study.analyses
    assert (saved.columns, saved.levels) == ({"stage": "extent"}, {"stage": {"M1": "distant"}})
    click(panel, "Ask again about 1 value")
    fit(qtbot, panel)
    assert 'What does "M1"' in visible_text(panel)


def test_a_template_file_brings_its_own_variables(qtbot, tmp_path, monkeypatch):
    file = tmp_path / "own.toml"
    file.write_text('format = 1\ntitle = "Own"\nfor_whom = "Anyone."\n[[variable]]\nname = "years"\nlabel = "Years"\n')
    answer_file_dialogs(monkeypatch, file)
    panel = panel_for(qtbot, TemplateForm, registry())
    click(panel, "Use a template file")
    fit(qtbot, panel)
    assert 'No column was found for "Years"' in visible_text(panel)
    choose(panel, "Years", "age")
    fit(qtbot, panel)
    assert [item.name for item in panel.findings.calculator.inputs] == ["age"]
