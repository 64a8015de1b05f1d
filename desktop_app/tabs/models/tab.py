"""The Models tab."""

from desktop_app.tabs.models.model_form import ModelForm
from desktop_app.tabs.models.template_form import TemplateForm
from desktop_app.tabs.models.use_forms import CompareForm, PredictForm
from desktop_app.widgets.analysis_panel import AnalysisPanel
from desktop_app.widgets.pages import Pages
from desktop_app.widgets.session import Session


class ModelsTab(Pages):
    def __init__(self, session: Session) -> None:
        super().__init__("Models")
        self.add_when_wanted("Fit a model", lambda: AnalysisPanel(session, ModelForm(session)))
        self.add_when_wanted("Predict", lambda: AnalysisPanel(session, PredictForm(session)))
        self.add_when_wanted("Compare", lambda: AnalysisPanel(session, CompareForm(session)))
        self.add_when_wanted("Fit a template", lambda: AnalysisPanel(session, TemplateForm(session)))
