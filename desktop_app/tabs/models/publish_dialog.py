"""Publishing a calculator: asking for what the data cannot say about a model."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QVBoxLayout, QWidget

from desktop_app.tabs.models.publish_inputs import InputTable, line_edit
from desktop_app.widgets.fields import Choice
from desktop_app.widgets.file_dialogs import ask_for_folder
from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.messages import explain, plain_label, primary_button
from desktop_app.widgets.scroller import Scroller
from engine import SIMULATED_NOTICE
from engine.analyses.draft_calculator import UNDESCRIBED
from engine.errors import Refusal
from engine.files import file_stem
from engine.prediction.calculator import Calculator
from engine.prediction.library import site_calculators_folder, user_calculators_folder
from engine.prediction.publishing import check_publishable, publish, with_flags_as_choices
from engine.results.phrases import counted, years


class PublishDialog(QDialog):
    published = Signal(object)  # the file's Path

    def __init__(self, parent: QWidget, draft: Calculator) -> None:
        super().__init__(parent)
        self.setWindowTitle("Publish as calculator")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._draft = draft = with_flags_as_choices(draft)
        self._runner = JobRunner(self)
        self._title = line_edit("Name", draft.title)
        self._version = line_edit("Version", draft.version)
        self._for_whom = line_edit("Who it is for", "", "Such as: Women after surgery for node-positive breast cancer")
        if not draft.for_whom.startswith(UNDESCRIBED):
            self._for_whom.setText(draft.for_whom)
        self._not_for = line_edit("Who it is not for", draft.not_for, "Optional")
        self._population = line_edit(
            "Where the patients came from", draft.origin.population, "Hospital or registry, and country"
        )
        self._inputs = InputTable(draft)
        self._folder = Choice(
            [
                (user_calculators_folder, "My own library, on this PC"),
                (site_calculators_folder, "The site's library, for every clinician"),
                (self._ask_for_folder, "Another folder…"),
            ]
        )
        self._folder.set_name("Publish to")
        self._problem = plain_label(role="error")
        self._lay_out()
        self._title.selectAll()

    def _lay_out(self) -> None:
        page = QWidget()
        form = QFormLayout(page)
        form.setContentsMargins(0, 0, 6, 0)
        for edit in (self._title, self._version, self._for_whom, self._not_for, self._population):
            form.addRow(edit.accessibleName(), edit)
        form.addRow(self._inputs)
        scroller = Scroller(page)
        destination = QFormLayout()
        destination.addRow("Publish to", self._folder)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        confirm = primary_button("Publish")
        buttons.addButton(confirm, QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self._publish)
        buttons.rejected.connect(self.reject)
        self._runner.busy_changed.connect(buttons.setDisabled)
        column = QVBoxLayout(self)
        column.addWidget(plain_label(_facts(self._draft)))
        if self._draft.origin.simulated:
            column.addWidget(plain_label(f"{SIMULATED_NOTICE}. The calculator will say so on every page.", "caution"))
        column.addWidget(scroller, 1)
        column.addLayout(destination)
        column.addWidget(self._problem)
        column.addWidget(buttons)
        self._problem.hide()
        line = self.fontMetrics().height()
        self.resize(
            46 * line, min(page.sizeHint().height() + 12 * line, self.screen().availableSize().height() - 3 * line)
        )

    def _edited(self) -> Calculator:
        title = self._title.text().strip()
        return replace(
            self._draft,
            name="-".join(file_stem(title).casefold().split()),
            title=title,
            version=self._version.text().strip(),
            for_whom=self._for_whom.text().strip(),
            not_for=self._not_for.text().strip(),
            inputs=self._inputs.edited(),
            origin=replace(self._draft.origin, population=self._population.text().strip()),
        )

    def _publish(self) -> None:
        find_folder: Callable[[], Path | None] = self._folder.value()
        try:
            calculator = self._edited()
            check_publishable(calculator)
            folder = find_folder()
        except Refusal as refusal:
            self._failed(refusal)
            return
        if folder is not None:
            self._runner.start(lambda _progress: publish(calculator, folder), self._done, self._failed)

    def _ask_for_folder(self) -> Path | None:
        return ask_for_folder(self, "Publish to")

    def _done(self, path: Path) -> None:
        self.accept()
        self.published.emit(path)

    def _failed(self, error: Exception) -> None:
        self._problem.setText(" ".join(explain(error)).strip())
        self._problem.show()


def _facts(draft: Calculator) -> str:
    origin = draft.origin
    fitted = f" It was fitted to {counted(origin.patients, 'patient')}" if origin.patients else ""
    fitted += f" of {origin.years[0]}–{origin.years[1]}." if fitted and origin.years else "." if fitted else ""
    validated = "It has not been validated, and will say so; validate it first to record the result."
    if draft.validations:
        validated = f"It will record {counted(len(draft.validations), 'validation')}."
    return f"The file holds no patient rows and predicts up to {years(draft.model.span[1])}.{fitted} {validated}"
