"""What the two pages' forms share: a model, a cohort, and the matching between them."""

from itertools import count
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QPushButton

from desktop_app.tabs.validation.model_fields import CauseMatcher, ModelChoice
from desktop_app.widgets.fields import Choice
from desktop_app.widgets.file_dialogs import SPREADSHEETS, ask_to_open
from desktop_app.widgets.foldout import Foldout
from desktop_app.widgets.input_matcher import InputMatcher
from desktop_app.widgets.life_table_fields import OptionalTableChoice
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.session import Session
from engine.analyses.validate import FITTED_PATIENTS, MAIN_COHORT
from engine.cohort.cohort import Cohort
from engine.errors import Refusal
from engine.fitting.choosing import EACH_CAUSE
from engine.prediction.calculator import Calculator
from engine.prediction.input_matching import column_named_like
from engine.prediction.wording import ALL_CAUSES
from engine.results.phrases import capitalised
from engine.validation.outcomes import causes_offered, life_table_of


class Matching:
    """A form's fields for one model's inputs and causes in one cohort."""

    def __init__(self, form: RequestForm, section: Foldout, prefix: str = "") -> None:
        self._section = section
        self.inputs = form.add(f"{prefix}inputs", "", InputMatcher(), section)
        self.causes = form.add(f"{prefix}causes", "", CauseMatcher(), section)
        self._shown: tuple[Calculator | None, Cohort | None] = (None, None)

    def show(self, calculator: Calculator | None, cohort: Cohort | None) -> None:
        if (calculator, cohort) == self._shown:
            return
        self._shown = (calculator, cohort)
        self.inputs.set_subject(calculator, None if cohort is None else cohort.source.columns)
        if calculator is None or cohort is None:
            return
        model = calculator.model
        by_cause = model.outcomes != (ALL_CAUSES,) and life_table_of(model) is None
        self.causes.set_subject(model.outcomes if by_cause else (), cohort.causes)
        needed = [item for item in calculator.inputs if item.block is None and item.name not in self.inputs.matches()]
        if not all(column_named_like(item, cohort.source.columns) for item in needed):
            self._section.button.setChecked(True)


class CheckForm(RequestForm):
    each_cause = False  # whether one result can examine every cause in turn

    def __init__(self, session: Session, model: ModelChoice) -> None:
        super().__init__(session)
        self._awaited: str | None = None  # a cohort that the Cohort tab is importing for this form
        self.model = self.add("model", "Model", model)
        self.cohorts = self.add_cohort_choice("Patients")
        opener = QPushButton("Open another spreadsheet…")
        opener.setToolTip("Check the model on other patients: an external cohort")
        opener.clicked.connect(self._open_spreadsheet)
        self.body.addWidget(opener)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.model.refresh()
        self.model.offer_own_model()

    def add_outcome(self) -> None:
        self._cause = self.add("cause", "Outcome", Choice([(None, "All that the model covers")]))

    def add_matching(self) -> None:
        """Call this once the page's main fields are in place."""
        section = self.add_section("Match the model's inputs")
        self.matching = Matching(self, section)
        self._life_table = self.add("life_table", "Life table", OptionalTableChoice("The model's own"), section)
        self.model.read.connect(self.fit_to_model)

    def refresh(self) -> None:
        super().refresh()
        if self._awaited is not None and self.session.cohort(self._awaited) is not None:
            name, self._awaited = self._awaited, None
            self.cohorts.set_value(name)
        self.model.refresh()
        self.fit_to_model()

    def fit_to_model(self) -> None:
        calculator = self.model.calculator
        self.matching.show(calculator, self.cohort)
        if calculator is not None:
            self._offer_causes(calculator)
        self.show_field("cause", self._cause.box.count() > 1 or self._cause.value() is not None)
        excess = calculator is not None and life_table_of(calculator.model) is not None
        if calculator is not None and not excess:
            self._life_table.set_value(None)
        self.show_field("life_table", excess or self._life_table.value() is not None)

    def table(self) -> dict[str, Any]:
        if self.model.value() is None:
            raise Refusal("Choose a model: one fitted on the Models tab, a published one, or a calculator file.")
        return super().table()

    def _offer_causes(self, calculator: Calculator) -> None:
        offered, chosen = causes_offered(calculator.model), self._cause.value()
        event = capitalised(calculator.wording.event)
        options: list[tuple[str | None, str]] = [
            (cause, f"{event} from any cause" if cause == ALL_CAUSES else f"One cause: {cause}") for cause in offered
        ]
        if chosen != offered[0]:  # the first is the default, which a study need not name
            options[0] = (None, options[0][1])
        if len(offered) > 1 and (self.each_cause or chosen == EACH_CAUSE):
            options.append((EACH_CAUSE, "Each cause in turn"))
        self._cause.set_options(options)

    def _open_spreadsheet(self) -> None:
        if path := ask_to_open(self, "Open another cohort's spreadsheet", SPREADSHEETS):
            names = (path.stem if number == 1 else f"{path.stem} {number}" for number in count(1))
            taken = (*self.session.study.cohorts, MAIN_COHORT, FITTED_PATIENTS)
            self._awaited = next(name for name in names if name not in taken)
            self.session.import_wanted.emit(self._awaited, path)
