from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRect, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPixmap
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolTip

from desktop_app.drawing.labels import spread
from desktop_app.drawing.looks import SERIES, line_looks
from desktop_app.drawing.plots import PlotView, lay_out, paint_drawing
from desktop_app.drawing.scales import scale_for
from desktop_app.drawing.thinning import TOLERANCE, staircase, thinned
from engine.results.figures import Area, AtRisk, Axis, Forest, ForestRow, Guide, Line, Plot, Points, Remark
from tests.sample_results import ALIVE, YEARS, calibration_plot, forest, residual_plot, stacked_plot, survival_plot

pytestmark = pytest.mark.usefixtures("qapp")
LONG_LABELS = [f"Group {place}" + " with a long description" * (place % 3) for place in range(11)] + ["W" * 60]


class Recorder(QPainter):
    """Notes the box around the letters of each text that is drawn."""

    def __init__(self, image):
        super().__init__(image)
        self.texts = []

    def drawText(self, place, text):
        box = QFontMetricsF(self.font()).tightBoundingRect(text).translated(place)
        self.texts.append((text, self.transform().mapRect(box)))
        super().drawText(place, text)


def drawn(figure, width=700, height=None):
    drawing = lay_out(figure, width, height)
    image = QImage(width, height or int(drawing.height) + 1, QImage.Format.Format_RGB32)
    image.fill("white")
    with Recorder(image) as painter:
        paint_drawing(painter, QPointF(), drawing)
    return drawing, image, painter.texts


def ticks(axis, *values):
    return [text for _, text in scale_for(axis, [values], 5).ticks]


def test_ticks_are_round_and_in_the_axis_own_terms():
    assert ticks(Axis(""), 0, 0.93) == ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]
    assert ticks(Axis("Risk", percent=True), 0.2, 0.39) == ["0%", "10%", "20%", "30%", "40%"]
    assert ticks(Axis("", whole=True), 2001, 2003) == ["2001", "2002", "2003"]
    assert ticks(Axis("", log=True), 0.4, 6) == ["0.5", "1", "2", "5"]
    assert ticks(Axis("", (0, 1), 0.25)) == ["0.00", "0.25", "0.50", "0.75", "1.00"]
    assert ticks(Axis("", labels=((0, "Men"), (1, "Women")))) == ["Men", "Women"]


def test_every_tick_says_its_own_value_and_all_data_are_in_range():
    random = np.random.default_rng(1)
    for _ in range(300):
        log = bool(random.integers(2))
        values = (random.normal(size=2) + random.choice([0, 10, 1e5])) * 10.0 ** random.integers(-12, 9)
        values = np.abs(values) if log else values
        scale = scale_for(Axis("", log=log), [values], int(random.integers(3, 12)))
        assert scale.holds(values).all()
        assert len(scale.ticks) >= 2 or log
        for value, text in scale.ticks:
            shown = float(text.replace("−", "-").replace(",", ""))
            assert scale.place(shown) == pytest.approx(scale.place(value), abs=1e-4)


@pytest.mark.parametrize("jagged", [False, True])
def test_thinning_keeps_the_shape(jagged):
    random = np.random.default_rng(2)
    x, y = np.sort(random.uniform(0, 600, 100_000)), np.cumsum(random.exponential(0.002, 100_000))
    y[50_000:] += 40
    y[70_000] += 90 * jagged
    kept_x, kept_y = thinned(x, y, steps=True)
    x, y = staircase(x, y)
    assert len(kept_x) < 500
    points = np.append(x + 1j * y, x[y.argmax()] + 1j * y.max())[::-97, None]
    starts, along = (kept_x + 1j * kept_y)[:-1], np.diff(kept_x + 1j * kept_y)
    nearest = starts + along * np.clip(((points - starts) / along).real, 0, 1)
    assert np.abs(points - nearest).min(axis=1).max() <= 2 * TOLERANCE


def test_labels_move_apart_no_more_than_they_must():
    assert spread([50, 10, 50], [10, 10, 10], 0, 100) == [45, 10, 55]
    assert spread([99, 100], [10, 20], 0, 100) == [75, 90]


@pytest.mark.parametrize(("width", "height"), [(420, None), (900, None), (600, 420)])
@pytest.mark.parametrize(
    "figure",
    [
        survival_plot(LONG_LABELS, 20),
        replace(survival_plot(), at_risk=AtRisk(np.linspace(0, 10, 41).tolist(), [("All", [1_800_000] * 41)])),
        replace(stacked_plot(), marks=[Guide(x=10, label="End of data"), Guide(x=9.9, label="Horizon")]),
        replace(stacked_plot(), marks=[Remark("First", 10, 1), Remark("Second", 10, 1)]),
        calibration_plot(),
        residual_plot(50),
        forest(5),
        replace(forest(), rows=[ForestRow(label, 2, 1, 3) for label in LONG_LABELS[8:]]),
    ],
    ids=["groups", "ticks", "guides", "remarks", "square", "log", "forest", "long forest"],
)
def test_no_text_overlaps_or_is_cut_off(figure, width, height):
    _, image, texts = drawn(figure, width, height)
    assert len(texts) > 8
    assert [text for text, box in texts if text and not QRectF(image.rect()).contains(box)] == []
    assert [(a, b) for (a, first), (b, second) in combinations(texts, 2) if first.intersects(second)] == []


def test_numbers_at_risk_stand_under_their_ticks():
    plot = replace(survival_plot(), at_risk=AtRisk([0, 2.5, 5, 12], [("All", [1500, 777, "<5", 333])]))
    drawing, _, texts = drawn(plot)
    centres = {text: box.center().x() for text, box in texts}
    for time, count in ((0, "1,500"), (2.5, "777"), (5, "<5")):
        assert centres[count] == pytest.approx(drawing.x.place(time), abs=1)
    assert centres["2.5"] == pytest.approx(centres["777"], abs=1)
    assert "333" not in centres


def test_a_step_holds_until_the_next_time_and_a_gap_stays_empty():
    line = Line("", np.array([0.0, 4, 6, 8, 10]), np.array([0.9, 0.5, np.nan, 0.3, 0.3]), steps=True)
    drawing, image, _ = drawn(Plot("p", "", YEARS, ALIVE, [line]))

    def inked(x, y):
        return image.pixelColor(int(drawing.x.place(x)), int(drawing.y.place(y))).red() < 100

    assert all(inked(*place) for place in [(3.9, 0.9), (4, 0.7), (5.9, 0.5), (9, 0.3)])
    assert not any(inked(*place) for place in [(2, 0.7), (7, 0.5), (7, 0.3)])


def test_hatching_stays_inside_its_area():
    x = np.array([0.0, 2, 4, 6, 8])
    drawing, image, _ = drawn(
        Plot("p", "", YEARS, ALIVE, [Area("", x, np.zeros(4), np.array([0.9, 0.1, 0.9, 0.1]), 2, True)])
    )

    def darkest(time):
        across, down = int(drawing.x.place(time)), int(drawing.y.place(0.5))
        return min(image.pixelColor(across + step, down).red() for step in range(-20, 20))

    assert max(darkest(1), darkest(5)) < 180
    assert darkest(3) == darkest(7) == 255


@pytest.mark.parametrize("count", [2, 4, 5, 12])
def test_lines_differ_without_their_colours(count):
    looks = line_looks(survival_plot(LONG_LABELS[:count], 5).marks).values()
    assert len({(look.dashes, look.symbol) for look in looks}) == count


def test_no_symbol_on_a_line_can_pass_for_an_observation():
    marks = [*survival_plot(LONG_LABELS[:6], 5).marks, Points("Observed", np.ones(1), np.ones(1))]
    assert {look.symbol for look in line_looks(marks).values()} == {None}


def test_colours_have_three_to_one_contrast_with_paper():
    for colour in SERIES:
        linear = ((np.array(QColor(colour).getRgbF()[:3]) + 0.055) / 1.055) ** 2.4
        assert 1.05 / (linear @ [0.2126, 0.7152, 0.0722] + 0.05) >= 3


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("values", [[], [2.0], [np.nan] * 2, [0.0, 0.0], [-np.inf, 1, np.inf], [1e-300, 1e300]])
def test_odd_values_still_give_titled_axes(values, log):
    y, axis = np.array(values), Axis("Title", log=log)
    x = np.arange(len(y), dtype=float)
    marks = [Line("a", x, y, 0, band=(y, y), censored=x), Line("b", x, y, 1, steps=True), Points("c", x, y, 2, (y, y))]
    plot = Plot("p", "", axis, axis, [*marks, Area("d", x, np.zeros(len(y)), y), Guide(label="e")])
    for figure in (plot, Forest("f", "", axis, [ForestRow("a", v, v, v) for v in values])):
        drawing, _, texts = drawn(figure)
        assert "Title" in dict(texts)
        drawing.readout(QPointF(300, 10))


def test_hovering_reads_out_the_values(qtbot):
    x, y = np.array([0.0, 4, 8]), np.array([1, 0.5, 0.25])
    marks = [Line("<b>A</b>", x, y, steps=True, band=(y - 0.1, y)), Line("Ended", x[:2], y[:2], 1)]
    view = PlotView()
    qtbot.addWidget(view)
    view.resize(700, 400)
    view.show_figure(Plot("p", "", replace(YEARS, whole=True), ALIVE, marks))
    view.show()
    qtbot.waitExposed(view)
    place = QPoint(round(view.drawing.x.place(6)), 100)
    assert view.drawing.readout(place) == ["Years after diagnosis: 6", "<b>A</b>: 50.0% (40.0% to 50.0%)"]
    QTest.mouseMove(view.windowHandle(), place)
    assert "&lt;b&gt;A&lt;/b&gt;: 50.0%" in QToolTip.text()


def test_the_view_never_shows_an_earlier_figure(qtbot):
    view = PlotView()
    qtbot.addWidget(view)
    view.resize(500, 300)
    view.show()
    blank = view.grab().toImage()
    view.show_figure(stacked_plot())
    first = view.grab().toImage()
    inside = QPointF(view.drawing.x.place(1), view.drawing.y.place(0.3)).toPoint()
    tint = 255 - 0.32 * (255 - np.array([0x00, 0x72, 0xB2]))
    assert first.pixelColor(inside).getRgb()[:3] == pytest.approx(tint, abs=1)
    view.show_figure(calibration_plot())
    assert view.grab().toImage() not in (blank, first)
    view.clear()
    assert view.grab().toImage() == blank


@pytest.mark.parametrize("top", [0, 600, 1300])
def test_a_long_forest_is_the_same_drawn_in_parts(qtbot, top):
    view = PlotView()
    qtbot.addWidget(view)
    view.show_figure(forest(25))
    view.setFixedSize(700, view.needed_height(700))
    view.show()
    whole, part = QPixmap(view.size()), QRect(0, top, 700, 300)
    whole.fill("white")
    with QPainter(whole) as painter:
        paint_drawing(painter, QPointF(), view.drawing)
    images = [each.toImage() for each in (view.grab(part), whole.copy(part))]
    seen, wanted = (np.array(image.constBits()).reshape(300, 700, 4) for image in images)
    assert wanted.min() < 100
    # Only the dashes of the line of no effect may differ, since Qt starts them afresh in each part.
    beside_it = np.abs(np.arange(700) - view.drawing.x.place(1)) > 2
    np.testing.assert_array_equal(seen[:, beside_it], wanted[:, beside_it])
