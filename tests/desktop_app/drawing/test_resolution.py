"""A plot on paper must not depend on the screen that it was made at. Measured on the rendered page."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QImage

DRAW = """
import sys
from pathlib import Path
import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication
from desktop_app.drawing.pages import Paper, paint_pages, printer_for, save_pdf
from desktop_app.drawing.plots import lay_out, paint_drawing
from desktop_app.drawing.theme import apply_theme
from engine.results.figures import Axis, Line, Plot, Points

application = QApplication([])
apply_theme(application)
marks = [
    Points("", np.array([3.0]), np.array([0.1]), colour=0),
    Line("", np.array([0.0, 2.0]), np.array([0.7, 0.7]), colour=1),
]
plot = Plot("p", "", Axis("Years", (0, 5), 1), Axis("Alive (%)", (0, 1), 0.1, percent=True), marks)
paint = lambda pages: paint_drawing(pages.painter, QPointF(20, 30), lay_out(plot, 500, 400))
save_pdf(Path(sys.argv[1], "saved.pdf"), paint, Paper.A4)
printer = printer_for(Paper.LETTER)
printer.setOutputFileName(str(Path(sys.argv[1], "printed.pdf")))
paint_pages(printer, paint, Paper.LETTER)
print(application.primaryScreen().logicalDotsPerInch(), application.devicePixelRatio())
"""
DOTS_PER_POINT = 4


def words(pdf):
    """The centre of each word, in points."""
    table = subprocess.run(["pdftotext", "-tsv", pdf, "-"], capture_output=True, text=True, check=True).stdout
    rows = [line.split("\t") for line in table.splitlines()[1:]]
    return {row[11]: (float(row[6]) + float(row[8]) / 2, float(row[7]) + float(row[9]) / 2) for row in rows}


def places_of(colour, pdf):
    """The x and the y of every dot of this colour, in points."""
    command = ["pdftoppm", "-r", str(72 * DOTS_PER_POINT), "-W", "1800", "-H", "1600", pdf]
    image = QImage.fromData(subprocess.run(command, capture_output=True, check=True).stdout)
    dots = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)
    down, across = np.nonzero(dots & 0xFFFFFF == colour)
    return (across + 0.5) / DOTS_PER_POINT, (down + 0.5) / DOTS_PER_POINT


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler's tools to render the page")
@pytest.mark.parametrize(("dpi", "scale"), [(72, 1), (96, 1), (120, 1), (96, 1.5), (192, 2)])
def test_a_known_point_lands_on_its_ticks(tmp_path, dpi, scale):
    screen = {"name": "s", "x": 0, "y": 0, "width": 1920, "height": 1080, "logicalDpi": dpi, "logicalBaseDpi": dpi}
    (tmp_path / "screen.json").write_text(json.dumps({"screens": [screen]}))
    settings = {
        "QT_QPA_PLATFORM": "offscreen:configfile=screen.json",
        "QT_SCALE_FACTOR": str(scale),
        "PYTHONPATH": str(Path(__file__).parents[3]),
    }
    command = [sys.executable, "-c", DRAW, str(tmp_path)]
    run = subprocess.run(command, env=os.environ | settings, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert [float(number) for number in run.stdout.split()] == [dpi, scale]

    for pdf in (tmp_path / "saved.pdf", tmp_path / "printed.pdf"):
        labels = words(pdf)
        # The plot is 300 points wide and 260 tall, so half a point is a fifth of one per cent.
        x, y = places_of(0x0072B2, pdf)
        assert (x.mean(), y.mean()) == pytest.approx((labels["3"][0], labels["10"][1]), abs=0.5)
        assert np.ptp(x) == pytest.approx(4.5, abs=0.6), "the point keeps its size"
        x, y = places_of(0xD55E00, pdf)
        assert (x.min(), x.max(), y.mean()) == pytest.approx(
            (labels["1"][0] * 2 - labels["2"][0], labels["2"][0], labels["70"][1]), abs=0.5
        )
