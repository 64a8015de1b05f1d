"""A study at work: its cohorts loaded, and the findings that still hold."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from engine.analyses.request import Findings, NamedModel, Request
from engine.analyses.study import Study
from engine.cohort.cohort import Cohort
from engine.cohort.loading import load_cohort
from engine.errors import Refusal
from engine.prediction.calculator import Calculator
from engine.prediction.library import find_calculator
from engine.progress import Progress
from engine.results.phrases import suggestion


class Workspace:
    """A change to the study makes a new workspace, so a job that is still running keeps a consistent one."""

    def __init__(self, study: Study, cohorts: Mapping[str | None, Cohort] | None = None) -> None:
        self.study = study
        self.cohorts = dict(cohorts or {})  # those loaded so far
        self._findings: dict[str, tuple[Request, Findings]] = {}

    def changed_to(self, study: Study, cohorts: Mapping[str | None, Cohort] | None = None) -> "Workspace":
        """Carry over the cohorts and findings whose inputs are the same in `study`."""
        same = {n: c for n, c in self.cohorts.items() if study.cohorts.get(n) == self.study.cohorts.get(n)}
        changed = Workspace(study, same | dict(cohorts or {}))
        if self._cohorts_are_in(changed):
            held = dict(self._findings)
            changed._findings = {name: held[name] for name in held if self._same_in(study, name)}
        return changed

    def with_findings_of(self, other: "Workspace") -> "Workspace":
        """Add what `other` has found, as far as it holds for this study."""
        joined = self.changed_to(self.study)
        joined._findings |= other.changed_to(self.study, self.cohorts)._findings
        return joined

    def path(self, file: str) -> Path:
        return self.study.folder / file

    def cohort(self, name: str | None, progress: Progress) -> Cohort:
        if name not in self.study.cohorts:
            if name is None:
                raise Refusal("The study has no cohort.", "Open a spreadsheet, or add [cohort] to the study file.")
            others = [other for other in self.study.cohorts if other]
            raise Refusal(f'The study has no cohort "{name}".', suggestion(name, others) if others else "")
        if name not in self.cohorts:
            self.cohorts[name] = load_cohort(self.study.cohorts[name], self.study.folder, progress)
        return self.cohorts[name]

    def model(self, name: str, progress: Progress) -> NamedModel:
        request = self.study.analysis(name)
        if request is None:
            return NamedModel(find_calculator(name, self.study.folder))
        findings = self.findings(request, progress)
        if findings.calculator is None:
            raise Refusal(f'The analysis "{name}" gives no model to predict from.', findings.unpublishable)
        return NamedModel(findings.calculator, request, findings.fit)

    def findings(self, request: Request, progress: Progress) -> Findings:
        if (findings := self.known(request)) is None:
            self._refuse_circles(request, ())
            findings = request.run(self, progress)
            self._findings[request.name] = (request, findings)
        return findings

    def known(self, request: Request) -> Findings | None:
        """Its findings, if they have been computed and still hold."""
        asked, findings = self._findings.get(request.name, (None, None))
        return findings if asked == request else None

    def calculator(self, request: Request) -> Calculator | None:
        """The calculator of a finished analysis, with what the study's finished validations found about it."""
        findings = self.known(request)
        if findings is None or findings.calculator is None or findings.unpublishable:
            return None
        checks = (self.known(other) for other in self.study.analyses if other.models_used()[:1] == (request.name,))
        validations = tuple(check.validation for check in checks if check and check.validation)
        return msgspec.structs.replace(findings.calculator, validations=findings.calculator.validations + validations)

    def agrees_with(self, other: "Workspace", request: Request) -> bool:
        """Whether the request would find the same in both."""
        return self._cohorts_are_in(other) and all(self._same_in(other.study, used) for used in request.models_used())

    def _cohorts_are_in(self, other: "Workspace") -> bool:
        return all(other.cohorts.get(name) is cohort for name, cohort in dict(self.cohorts).items())

    def _same_in(self, study: Study, name: str) -> bool:
        request = self.study.analysis(name)
        if request != study.analysis(name):
            return False
        return request is None or all(self._same_in(study, used) for used in request.models_used() if used != name)

    def _refuse_circles(self, request: Request, users: tuple[str, ...]) -> None:
        if request.name in users:
            raise Refusal(f'The analysis "{request.name}" is its own model.', "Give it a name of its own.")
        for name in request.models_used():
            if used := self.study.analysis(name):
                self._refuse_circles(used, (*users, request.name))
