"""The form that maps a cohort's columns to a template."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QPushButton

from desktop_app.widgets.fields import Choice, FormField, Number, NumberList, Tick, YearSpan
from desktop_app.widgets.file_dialogs import ask_to_open
from desktop_app.widgets.foldout import Foldout
from desktop_app.widgets.messages import literal, plain_label
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.session import Session
from engine.cohort.cohort import Cohort
from engine.columns import Dates
from engine.errors import Refusal
from engine.fitting.templates.mapping import NOT_GIVEN, find_columns
from engine.fitting.templates.recipe import DEATH_CERTIFICATE_ONLY, Template, built_in_templates, find_template
from engine.results.phrases import counted


class ColumnMapping(FormField):
    """A drop-down for each of a template's variables. The first choice of each is the column found by its heading."""

    def __init__(self) -> None:
        super().__init__()
        self._template: Template | None = None
        self._cohort: Cohort | None = None
        self._choices: dict[str, Choice] = {}
        self._sections: list[Foldout] = []

    def show_template(self, template: Template | None) -> None:
        if template == self._template:
            return
        for section in self._sections:
            section.hide()
            section.deleteLater()
        self._template, self._choices, self._sections = template, {}, []
        if template is None:
            return
        titles = {None: "Columns"} | {block.name: f"{block.label} (optional)" for block in template.blocks}
        groups = {title: [v for v in template.variables if v.block == block] for block, title in titles.items()}
        groups["Conditions, in place of a class"] = list(template.conditions)
        groups["Columns"].append(DEATH_CERTIFICATE_ONLY)
        for title, variables in groups.items():
            if not variables:
                continue
            section = Foldout(literal(title))
            section.button.setChecked(not self._sections)
            section.body.setSpacing(2)
            for item in variables:
                choice = self._choices[item.name] = Choice()
                choice.set_name(item.label)
                choice.changed.connect(self._chosen)
                section.body.addWidget(plain_label(item.label))
                section.body.addWidget(choice)
            self.column_layout.addWidget(section)
            self._sections.append(section)
        self.offer(self._cohort)

    def offer(self, cohort: Cohort | None) -> None:
        self._cohort = cohort
        if cohort is None or self._template is None:
            return
        source, stated = cohort.source, self.value()
        names = [(name, name) for name, column in source.columns.items() if not isinstance(column, Dates)]
        as_stated = find_columns(self._template, source, stated)
        for name, choice in self._choices.items():
            others = {key: column for key, column in stated.items() if key != name}
            found = (find_columns(self._template, source, others) if name in stated else as_stated).get(name)
            with QSignalBlocker(choice):
                automatic = (None, f"Found: {found}" if found else "None found")
                choice.set_options([automatic, *names, (NOT_GIVEN, "The cohort has none")])

    def value(self) -> dict[str, str]:
        return {name: column for name, choice in self._choices.items() if (column := choice.value()) is not None}

    def set_value(self, value: Any) -> None:
        for name, choice in self._choices.items():
            with QSignalBlocker(choice):
                choice.set_value((value or {}).get(name))
        self._chosen()

    def _chosen(self) -> None:
        self.offer(self._cohort)  # choosing a ready-made class, or none, changes which conditions are found
        self.changed.emit()


class LevelAnswers(FormField):
    """What the analyst said that unfamiliar values mean. The panel asks; this keeps the answers and can forget them."""

    def __init__(self) -> None:
        self._forget = QPushButton()
        super().__init__(self._forget)
        self._answers: dict[str, dict[str, str]] = {}
        self._forget.clicked.connect(lambda: self.set_value(None))
        self.set_value(None)

    def value(self) -> dict[str, dict[str, str]]:
        return self._answers

    def set_value(self, value: Any) -> None:
        self._answers = dict(value or {})
        self._forget.setText(f"Ask again about {counted(sum(map(len, self._answers.values())), 'value')}")
        self._forget.setVisible(bool(self._answers))
        self.changed.emit()


class TemplateForm(RequestForm):
    kinds = ("template",)
    noun = "Template"
    purpose = "Fit a ready-made recipe to your own patients, and get a calculator."
    action = "Fit the template"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        built_in = [(name, find_template(name, Path()).title) for name in built_in_templates()]
        self._which = self.add("template", "Template", Choice(built_in))
        browse = QPushButton("Use a template file…")
        self._which.column_layout.addWidget(browse)
        self._mapping = self.add("columns", "", ColumnMapping())
        self.add("levels", "", LevelAnswers())
        more = self.add_section()
        self.add("years", "Years of diagnosis", YearSpan("All"), more)
        self._unknown = self.add("keep_unknown", "", Tick("Keep unknown stage", ticked=True), more)
        self._landmark = self.add("block_landmark", "Landmark for later inputs (years)", Number(), more)
        hint = "For a score derived from conditions."
        self.add("cuts", "Cut points between classes", NumberList("Equal shares"), more, hint)
        self.add_patient_options()
        browse.clicked.connect(self._browse)
        self._which.changed.connect(self._template_chosen)
        self._template_chosen()

    def _browse(self) -> None:
        if path := ask_to_open(self, "Open a template", "Templates (*.toml)"):
            self._which.set_value(str(path))

    def _template_chosen(self) -> None:
        name = self._which.value()
        try:
            template = find_template(name, self.session.workspace.path(name))
        except Refusal:
            template = None  # fitting it says why
        self._mapping.show_template(template)
        unknown = [item.label for item in template.variables if item.unknown] if template else []
        landmarks = [block.landmark for block in template.blocks if block.landmark] if template else []
        self._unknown.box.setText(literal(f"Keep unknown {', '.join(unknown)}"))
        self._landmark.edit.setPlaceholderText(", ".join(f"{landmark:g}" for landmark in landmarks))
        self.show_field("keep_unknown", bool(unknown))
        self.show_field("block_landmark", bool(landmarks))
        self.show_field("cuts", bool(template and template.score))
        self.changed.emit()
