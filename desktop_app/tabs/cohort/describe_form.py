"""The form for Table 1."""

from desktop_app.widgets.cohort_fields import ColumnChecklist, ColumnChoice
from desktop_app.widgets.request_form import RequestForm
from desktop_app.widgets.session import Session
from engine.columns import Dates, Labels, Numbers


class DescribeForm(RequestForm):
    kinds = ("describe",)
    noun = "Table"
    purpose = "Describe who the patients are: Table 1 of a paper, overall or by group."
    live = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.add("group", "Compare groups of", ColumnChoice("No groups"))
        variables = ColumnChecklist((Numbers, Labels, Dates), most_lines=14)
        self.add("variables", "Describe", variables, hint="With none ticked, every suitable column is shown.")
        self.add_patient_options()
