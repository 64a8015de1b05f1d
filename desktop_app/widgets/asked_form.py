"""Controls made from a request's own account of its options."""

from pkgutil import resolve_name

from desktop_app.widgets.cohort_fields import ColumnChecklist, ColumnChoice
from desktop_app.widgets.fields import Choice, FormField, Number, NumberList, Tick
from desktop_app.widgets.foldout import Foldout
from desktop_app.widgets.life_table_fields import OptionalTableChoice
from desktop_app.widgets.request_form import FormRow, RequestForm
from desktop_app.widgets.session import Session
from engine.analyses.asks import Ask, Control, asks_of
from engine.analyses.request import Request
from engine.columns import Dates, Labels, Numbers, number_text
from engine.register import Page, request_names


class AskedForm(RequestForm):
    def __init__(self, session: Session, kind: str, page: Page) -> None:
        super().__init__(session)
        self.kinds, self.noun, self.purpose, self.live = (kind,), page.noun, page.purpose, page.live
        request = resolve_name(request_names()[kind])
        self.rows |= asked_rows(self, request, None)
        if any(ask.folded for ask in asks_of(request).values()):
            self.rows |= asked_rows(self, request, self.add_section())
        self.add_patient_options()


def asked_rows(form: RequestForm, request: type[Request], section: Foldout | None) -> dict[str, FormRow]:
    """Lay out the folded options in a section, or with None the others in the form itself."""
    defaults = request(name="")
    return {
        key: form.lay_out_row(
            "" if ask.control is Control.TICK else ask.label, _field(ask, getattr(defaults, key)), section, ask.hint
        )
        for key, ask in asks_of(request).items()
        if ask.folded == (section is not None)
    }


def _field(ask: Ask, default: object) -> FormField:
    blank = ask.blank or (number_text(default) if isinstance(default, int | float) else "None")
    match ask.control:
        case Control.COLUMN:
            return ColumnChoice(blank)
        case Control.COLUMNS:
            return ColumnChecklist((Numbers, Labels, Dates), most_lines=14)
        case Control.PREDICTORS:
            return ColumnChecklist(most_lines=4)
        case Control.LIFE_TABLE:
            return OptionalTableChoice(blank)
        case Control.NUMBER | Control.WHOLE_NUMBER:
            return Number(blank, whole=ask.control is Control.WHOLE_NUMBER)
        case Control.NUMBERS:
            return NumberList(blank)
        case Control.TICK:
            return Tick(ask.label, ticked=bool(default))
        case choices:
            field = Choice(choices.items())
            field.set_value(default)
            return field
