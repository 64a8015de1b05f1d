"""The Validation tab."""

from desktop_app.tabs.validation.recalibrate_form import RecalibrateForm
from desktop_app.tabs.validation.validate_form import ValidateForm
from desktop_app.widgets.analysis_panel import AnalysisPanel
from desktop_app.widgets.pages import Pages
from desktop_app.widgets.session import Session
from engine.analyses.study import request_from

_CARRIED_OVER = ("model", "cohort", "inputs", "causes", "life_table", "keep")


class ValidationTab(Pages):
    def __init__(self, session: Session) -> None:
        super().__init__("Validation")
        form = ValidateForm(session)
        self.validating = AnalysisPanel(session, form)
        self.recalibrating = AnalysisPanel(session, RecalibrateForm(session))
        self.addTab(self.validating, "Validate")
        self.addTab(self.recalibrating, "Recalibrate")
        form.recalibration_wanted.connect(self._recalibrate)

    def _recalibrate(self) -> None:
        """Start a new recalibration of the model being validated, with the matching already done."""
        fields, saved = self.validating.form.fields, self.recalibrating.saved
        table = {key: value for key in _CARRIED_OVER if (value := fields[key].value()) is not None}
        saved.new.click()
        self.recalibrating.form.show_request(request_from(table | {"kind": "recalibrate", "name": saved.name}))
        self.setCurrentWidget(self.recalibrating)
