"""A form whose fields are the keys of a request."""

import datetime as dt
from typing import Any, NamedTuple, TypeVar

import msgspec
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from desktop_app.widgets.fields import Choice, Date, FormField, Number
from desktop_app.widgets.filters import FilterList
from desktop_app.widgets.foldout import Foldout
from desktop_app.widgets.messages import plain_label
from desktop_app.widgets.session import Session
from engine.analyses.request import Request
from engine.analyses.study import as_table, request_from
from engine.cohort.cohort import Cohort

AnyField = TypeVar("AnyField", bound=FormField)


class FormRow(NamedTuple):
    field: FormField
    widget: QWidget  # with its label and hint
    blank: Any


class RequestForm(QWidget):
    """A subclass sets the attributes below and calls `add` for each field.

    A field that is hidden with `show_field` is left out of the request. Keys of a saved request that have no field,
    such as answers to questions, are carried along unchanged. Override `table` where a value needs more than that.
    """

    changed = Signal()

    kinds: tuple[str, ...]  # the analyses that it edits; with several, add a field for the key "kind"
    noun: str  # names new ones: "Model" gives "Model 1"
    purpose: str  # what the empty panel says it is for
    action = "Run"
    example = "simulated_registry"
    live = False  # quick enough to run on every edit, with no button
    needs_cohort = True

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.rows: dict[str, FormRow] = {}
        self._carried: dict[str, Any] = {}
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(8)

    @property
    def fields(self) -> dict[str, FormField]:
        return {key: row.field for key, row in self.rows.items()}

    def add(self, key: str, label: str, field: AnyField, section: Foldout | None = None, hint: str = "") -> AnyField:
        self.rows[key] = self.lay_out_row(label, field, section, hint)
        return field

    def lay_out_row(self, label: str, field: FormField, section: Foldout | None, hint: str) -> FormRow:
        row = QWidget()
        column = QVBoxLayout(row)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        if label:
            column.addWidget(plain_label(label))
            field.set_name(label)
        column.addWidget(field)
        if hint:
            column.addWidget(plain_label(hint, "hint"))
        (section.body if section else self.body).addWidget(row)
        field.changed.connect(self.changed)
        return FormRow(field, row, field.value())

    def add_section(self, title: str = "More options") -> Foldout:
        section = Foldout(title)
        self.body.addWidget(section)
        return section

    def add_cohort_choice(self, label: str = "Cohort", section: Foldout | None = None) -> Choice:
        """It shows only when the study has more than one."""
        choice = self.add("cohort", label, Choice(), section)
        choice.changed.connect(self.refresh)
        return choice

    def add_patient_options(self) -> Foldout:
        """The options that every analysis takes."""
        section = self.add_section("Which patients and follow-up")
        if "cohort" not in self.fields:
            self.add_cohort_choice(section=section)
        self.add("keep", "Keep only", FilterList(), section)
        self.add("followed_to", "Stop follow-up on", Date(), section)
        self.add("horizon", "Stop follow-up after (years)", Number("All of it"), section)
        self.add("landmark", "Start from a landmark (years)", Number("None"), section)
        return section

    def show_field(self, key: str, shown: bool) -> None:
        self.rows[key].widget.setHidden(not shown)

    @property
    def cohort_name(self) -> str | None:
        name: str | None = self.fields["cohort"].value() if "cohort" in self.fields else self._carried.get("cohort")
        return name

    @property
    def cohort(self) -> Cohort | None:
        return self.session.cohort(self.cohort_name)

    def refresh(self) -> None:
        """Fit the choices to the session. Extend this for choices that come from elsewhere than the cohort."""
        if isinstance(choice := self.fields.get("cohort"), Choice):
            cohorts = self.session.study.cohorts
            with QSignalBlocker(choice):
                choice.set_options((name, name or "The main cohort") for name in cohorts)
            self.show_field("cohort", any(cohorts))
        if self.cohort is not None:  # until its cohort is loaded, a saved request keeps what it chose
            for field in self.fields.values():
                field.offer(self.cohort)

    def table(self) -> dict[str, Any]:
        """The [[analysis]] table, without its name. Raises a Refusal that says what is still needed."""
        values = {key: row.field.value() for key, row in self.rows.items() if not row.widget.isHidden()}
        return {"kind": self.kinds[0]} | {key: value for key, value in values.items() if value not in (None, [], {})}

    def request(self, name: str) -> Request:
        table = self.table()
        carried = self._carried if self._carried.get("kind") == table["kind"] else {}
        return request_from(carried | table | {"name": name})

    def show_request(self, request: Request | None) -> None:
        """Fill the fields from a request, or with None empty them."""
        values, self._carried = {}, {}
        if request is not None:
            values = msgspec.to_builtins(msgspec.structs.asdict(request), builtin_types=[dt.date])
            values["kind"] = request.kind
            self._carried = as_table(request) | {"kind": request.kind}
        with QSignalBlocker(self):
            self.refresh()
            # Which cohort and which kind decide what the other fields are, and what they offer.
            for deciding in (True, False):
                for key, row in list(self.rows.items()):
                    if (key in ("cohort", "kind")) == deciding:
                        row.field.set_value(values.get(key, row.blank))
        self._carried = {key: value for key, value in self._carried.items() if key == "kind" or key not in self.rows}
        self.changed.emit()
