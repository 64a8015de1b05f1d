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
        self.addTab(self.validating, "Validate")
        self.add_when_wanted("Recalibrate", lambda: AnalysisPanel(session, RecalibrateForm(session)))
        form.recalibration_wanted.connect(self._recalibrate)

    def _recalibrate(self) -> None:
        """Start a new recalibration of the model being validated, with the matching already done."""
        fields = self.validating.form.fields
        table = {key: value for key in _CARRIED_OVER if (value := fields[key].value()) is not None}
        self.setCurrentIndex(1)
        panel = self.currentWidget()
        assert isinstance(panel, AnalysisPanel)
        panel.saved.new.click()
        panel.form.show_request(request_from(table | {"kind": "recalibrate", "name": panel.saved.name}))
