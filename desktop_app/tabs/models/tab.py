"""The Models tab."""

from PySide6.QtWidgets import QTabWidget

from desktop_app.tabs.models.model_form import ModelForm
from desktop_app.tabs.models.template_form import TemplateForm
from desktop_app.tabs.models.use_forms import CompareForm, PredictForm
from desktop_app.widgets.analysis_panel import AnalysisPanel
from desktop_app.widgets.session import Session

PAGES = {"Fit a model": ModelForm, "Predict": PredictForm, "Compare": CompareForm, "Fit a template": TemplateForm}


class ModelsTab(QTabWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.tabBar().setAccessibleName("Models pages")
        for title, form in PAGES.items():
            self.addTab(AnalysisPanel(session, form(session)), title)
