import numpy as np

from desktop_app.tabs.cohort.curves_form import CurvesForm
from desktop_app.widgets.asked_form import AskedForm
from engine.register import ANALYSES
from tests.desktop_app.driving import choose, click, panel_for, settle, tick, type_into
from tests.support import make_cohort

COHORT = make_cohort(
    np.arange(1, 13) / 2, [1, 2, 0] * 4, {"arm": list("ab") * 6, "age": np.arange(50, 62)}, ("cancer", "other")
)


def test_table_one_appears_at_once_and_follows_the_form(qtbot):
    panel = panel_for(qtbot, lambda session: AskedForm(session, "describe", ANALYSES["describe"].page), COHORT)
    settle(qtbot)
    assert {row["variable"] for row in panel.findings.result.table("variables").rows} == {"arm", "age"}
    choose(panel, "Compare groups of", "arm")
    tick(panel, "Describe", "age")
    assert panel.findings is None
    settle(qtbot)
    assert [(row["group"], row["mean"]) for row in panel.findings.result.table("variables").rows] == [
        ("a", 55),
        ("b", 56),
    ]


def test_curves_follow_the_form_and_are_saved_in_the_study(qtbot):
    panel = panel_for(qtbot, CurvesForm, COHORT)
    choose(panel, "Compare groups of", "arm")
    type_into(panel, "Give figures at (years)", "2, 4")
    type_into(panel, "Among those who reached (years)", "1")
    click(panel, "Axes and marks")
    type_into(panel, "Survival axis (%): from", "20")
    click(panel, "Confidence bands")
    settle(qtbot)
    (request,) = panel.session.study.analyses
    assert (request.group, request.times, request.survived, request.survival_axis.min) == ("arm", (2, 4), 1, 0.2)
    plot = panel.findings.result.figures[0]
    assert (plot.y.limits, plot.marks[0].band) == ((0.2, 1), None)
    panel.form.show_request(None)
    panel.form.show_request(request)
    assert panel.form.request(request.name) == request


def test_an_impossible_axis_blanks_the_result_and_says_why(qtbot):
    panel = panel_for(qtbot, CurvesForm, COHORT)
    settle(qtbot)
    click(panel, "Axes and marks")
    type_into(panel, "Survival axis (%): to", "150")
    assert panel.findings is None
    assert "0 to 100" in panel.placeholder.text
