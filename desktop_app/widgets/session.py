"""The open study, shared by the registry's tabs."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from engine.analyses.request import Request
from engine.analyses.study import Study, as_table
from engine.analyses.workspace import Workspace
from engine.cohort.choices import CohortChoices
from engine.cohort.cohort import Cohort


class Session(QObject):
    """A cohort's name is None for the main one. Tabs ask for things by emitting the `*_wanted` signals."""

    changed = Signal()  # the study, a cohort or some findings
    opened = Signal()  # another study has taken the place of the last; `changed` follows
    # (name, Path or None): the Cohort tab imports this file as that cohort. With None, it reviews the study's own
    # choices for it, because its file has changed or is missing, or because a question is open.
    import_wanted = Signal(object, object)
    example_wanted = Signal(str)  # a study in resources/examples, by its stem
    publish_wanted = Signal(object)  # the Request whose model is to become a calculator

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.workspace = Workspace(Study())
        self.path: Path | None = None
        self._saved = self.study

    @property
    def study(self) -> Study:
        return self.workspace.study

    @property
    def unsaved(self) -> bool:
        return _chosen(self.study) != _chosen(self._saved)

    def cohort(self, name: str | None = None) -> Cohort | None:
        """The cohort, once it has been loaded and confirmed."""
        return self.workspace.cohorts.get(name)

    def open(self, workspace: Workspace, path: Path | None) -> None:
        self.workspace, self.path, self._saved = workspace, path, workspace.study
        self.opened.emit()
        self.changed.emit()

    def saved(self, study: Study, path: Path) -> None:
        self.path, self._saved = path, study
        self.changed.emit()

    def set_cohort(self, name: str | None, choices: CohortChoices, cohort: Cohort) -> None:
        """`choices.file` is absolute, or counts from `study.folder`."""
        self._change(self.workspace.changed_to(self.study.with_cohort(name, choices), {name: cohort}))

    def remove_cohort(self, name: str) -> None:
        cohorts = {other: choices for other, choices in self.study.cohorts.items() if other != name}
        self._change(self.workspace.changed_to(replace(self.study, cohorts=cohorts)))

    def set_study(self, study: Study) -> None:
        if study != self.study:
            self._change(self.workspace.changed_to(study))

    def record(self, request: Request, worked_in: Workspace) -> None:
        """Put a request in the study, with whatever a job has found since it took `worked_in`."""
        study = self.study.with_analysis(request)
        self._change(self.workspace.changed_to(study).with_findings_of(worked_in))

    def _change(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.changed.emit()


def _chosen(study: Study) -> Study:
    """Without the analyses that a page ran by itself on being shown, where nobody chose anything."""
    return replace(study, analyses=tuple(one for one in study.analyses if as_table(one).keys() - {"name", "kind"}))
