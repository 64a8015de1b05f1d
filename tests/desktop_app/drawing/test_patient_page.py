import os
import re
import shutil
import subprocess
import sys

import msgspec
import numpy as np
import pytest
from pypdf import PdfReader
from PySide6.QtGui import QColor, QFontDatabase, QImage, QPainter

from desktop_app.drawing.icons import IconsDrawing
from desktop_app.drawing.looks import series_colour
from desktop_app.drawing.patient_page import save_patient_pages
from engine import DEVICE_NOTICE, SIMULATED_NOTICE, __version__
from engine.prediction.general_population import find_population
from engine.prediction.inputs import NumberInput
from engine.prediction.outlook import grids, sentences
from engine.prediction.outlook.calculation import calculate
from engine.prediction.outlook.snapshot import Consultation
from engine.prediction.surroundings import Surroundings
from tests.calculator_support import EVERY_KIND, PAPER_PATIENT, any_consultation, calculator_of

pytestmark = pytest.mark.usefixtures("qapp")
needs_poppler = pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs poppler's tools to render the page")


def squeezed(text):
    return re.sub(r"\s", "", text).replace("ﬁ", "fi").replace("ﬀ", "ff").replace("ﬃ", "ffi").replace("ﬂ", "fl")


def page_of(tmp_path, outlook, label="", **settings):
    save_patient_pages(tmp_path / "page.pdf", [(outlook, label)], Surroundings(**settings))
    (page,) = PdfReader(tmp_path / "page.pdf").pages
    return page


def word_boxes(pdf):
    """Each word, with its left, top, right and bottom in points."""
    markup = subprocess.run(["pdftotext", "-bbox", pdf, "-"], check=True, capture_output=True, encoding="utf-8").stdout
    found = re.findall(r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.*?)</word>', markup)
    return [(word, *map(float, box)) for *box, word in found]


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_the_page_says_what_the_screen_says(kind, tmp_path):
    calculator, random = calculator_of(kind), np.random.default_rng(4)
    for paper in ("A4", "Letter"):
        outlook = calculate(calculator, any_consultation(calculator, random), find_population("us"))
        page = page_of(tmp_path, outlook, paper=paper)
        text = squeezed(page.extract_text())
        wanted = [sentences.headline(outlook), sentences.follow_on(outlook), *outlook.cautions, *outlook.notes]
        wanted += ["".join(row) for row in (*grids.by_year(outlook).rows, *sentences.entered(outlook))]
        wanted += [sentences.model_name(calculator), sentences.made_text(outlook), __version__, DEVICE_NOTICE]
        assert [words for words in wanted if squeezed(words) not in text] == []
        assert (squeezed(SIMULATED_NOTICE) in text) == calculator.origin.simulated
        assert len(page.images) == 0


def test_the_icons_are_the_numbers_of_the_sentence():
    outlook = calculate(calculator_of("oesophageal"), Consultation(answers=PAPER_PATIENT, survived=1, times=(3,)))
    image = QImage(1600, 1100, QImage.Format.Format_RGB32)
    image.fill("white")
    drawing = IconsDrawing(outlook, outlook.risks, 1600, 1018.5, 10)  # which makes each cell 88 by 100
    with QPainter(image) as painter:
        drawing.paint(painter)
    chests = [
        {image.pixelColor(88 * (place % 10) + 40, 100 * (place // 10) + y).name() for y in range(75, 97)}
        for place in range(100)
    ]
    filled, hatched, hollow = {series_colour(0)}, {series_colour(1), "#ffffff"}, {"#ffffff"}
    assert chests == [filled] * 69 + [hatched] * 22 + [hollow] * 9


@needs_poppler
def test_long_names_and_many_inputs_stay_on_the_page(tmp_path):
    more = [
        NumberInput(name=f"x{n}", label=f"A long name for measurement {n} " * 2, minimum=0, maximum=9)
        for n in range(60)
    ]
    plain = calculator_of("oesophageal")
    calculator = msgspec.structs.replace(plain, inputs=(*plain.inputs, *more), title="Long title " * 20)
    outlook = calculate(calculator, Consultation(answers=PAPER_PATIENT | {i.name: "1" for i in more}, survived=1))
    page = page_of(tmp_path, outlook, "W" * 200, hospital="<b>Hospital</b> & " * 15, paper="Letter")
    assert "<b>Hospital</b>&" in squeezed(page.extract_text())
    boxes = np.array([box for _, *box in word_boxes(tmp_path / "page.pdf")])
    assert (boxes.min(axis=0)[:2] > 40).all()
    assert (boxes.max(axis=0)[2:] < (612 - 40, 792 - 40)).all()


@pytest.mark.parametrize("name", ["Åsa Öberg-Lindqvist", "김민준"])
def test_names_in_other_alphabets(name, tmp_path):
    if name == "김민준" and not QFontDatabase.families(QFontDatabase.WritingSystem.Korean):
        pytest.skip("needs a Korean font")
    outlook = calculate(calculator_of("oesophageal"), Consultation(answers=PAPER_PATIENT, survived=1))
    assert squeezed(name) in squeezed(page_of(tmp_path, outlook, name).extract_text())


@needs_poppler
@pytest.mark.parametrize(("dpi", "scale"), [(72, 1), (96, 1), (144, 1), (96, 2)])
def test_a_known_point_lands_on_its_ticks_at_any_screen_resolution(dpi, scale, tmp_path):
    pdf, dots = tmp_path / "page.pdf", 4
    words = ["calc", "oesophageal", *(f"{k}={v}" for k, v in PAPER_PATIENT.items()), "--survived", "1", "--pdf", pdf]
    script = "import sys; from desktop_app.command_line import main; sys.exit(main())"
    screen = {"QT_FONT_DPI": str(dpi), "QT_SCALE_FACTOR": str(scale)}
    subprocess.run([sys.executable, "-c", script, *words], check=True, capture_output=True, env=os.environ | screen)
    subprocess.run(["pdftoppm", "-r", str(72 * dots), "-H", "1700", "-singlefile", pdf, tmp_path / "page"], check=True)
    right = [(word, (x1 + x2) / 2, (y1 + y2) / 2) for word, x1, y1, x2, y2 in word_boxes(pdf) if x1 > 290]
    sixty, eighty, zero = (next(y for word, _, y in right if word == tick) for tick in ("60", "80", "0"))
    three = min((y, x) for word, x, y in right if word == "3" and y > zero)[1]
    image, blue = QImage(str(tmp_path / "page.ppm")), QColor(series_colour(0))
    curve = [
        y for y in range(round(eighty * dots), round(zero * dots)) if image.pixelColor(round(three * dots), y) == blue
    ]
    # The model's survival from one year to three is 69.47%.
    assert 60 + 20 * (np.mean(curve) / dots - sixty) / (eighty - sixty) == pytest.approx(69.47, abs=0.5)
