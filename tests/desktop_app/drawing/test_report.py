import re
from xml.etree import ElementTree

import pytest
from pypdf import PdfReader
from PySide6.QtGui import QImage

from desktop_app.drawing import page_tables
from desktop_app.drawing.pages import Paper
from desktop_app.drawing.pictures import save_figure
from desktop_app.drawing.report import save_report
from engine import DEVICE_NOTICE, SIMULATED_NOTICE, __version__
from engine.errors import Cancelled, Refusal
from engine.results.result import Result
from engine.results.tables import Field, Style, Table
from engine.settings import remember
from tests import sample_results
from tests.sample_results import CHECKSUM, forest, patient_list, sample_result, stacked_plot, survival_plot

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.pdf"


def page_texts(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def test_a_report_says_where_it_came_from_on_numbered_pages(path):
    save_report([sample_result(tables=[sample_results.group_table(), patient_list(120)])], path)
    pages = page_texts(path)
    for number, page in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in page
        assert SIMULATED_NOTICE in page
        assert "P0000" not in page or "Patient Row Risk" in page
    text = " ".join(pages)
    assert re.findall(r"P0\d{6}", text) == [f"P{index:07}" for index in range(120)]
    assert text.count(DEVICE_NOTICE) == 1
    for part in (CHECKSUM, __version__, "Kaplan-Meier method", "=1+1", "<b>bold</b>", "stage is missing 3"):
        assert part in text


def test_a_report_holds_no_bitmaps(path):
    figures = [survival_plot(), stacked_plot(), sample_results.residual_plot(50), sample_results.calibration_plot()]
    save_report([sample_result(figures=[*figures, forest()])], path)
    assert "Number at risk" in page_texts(path)[0]
    assert not re.search(rb"/Subtype\s*/Image|/PatternType", path.read_bytes())


def test_the_paper_is_the_one_chosen(path):
    remember(paper="Letter")
    for paper, size in ((None, (612, 792)), (Paper.A4, (595, 842))):
        save_report([sample_result(figures=[])], path, paper=paper)
        assert tuple(PdfReader(path).pages[0].mediabox[2:]) == size


def test_a_study_has_contents_and_marks_only_what_is_simulated(path):
    save_report([sample_result(), Result("Real patients", "A finding.")], path)
    contents, *_, last = pages = page_texts(path)
    assert f"Survival by stage 2 Real patients {len(pages)}" in contents
    assert "A finding." in last
    assert SIMULATED_NOTICE not in last
    assert " ".join(pages).count(DEVICE_NOTICE) == 1


def test_small_counts_can_be_hidden(path):
    save_report([sample_result()], path, hide_small_counts=True)
    text = " ".join(page_texts(path))
    assert all(part in text for part in ("=1+1 <5 <5", "stage is missing <5", "Only <5 patients"))
    assert not any(part in text for part in ("P0000000", "rows 17"))


def test_a_long_forest_goes_on_over_pages_and_loses_no_row(path):
    save_report([Result("Model", "", [forest(25)])], path)
    pages = page_texts(path)
    assert all("Hazard ratio (95% CI)" in page for page in pages if "Much" in page)
    assert len(pages) >= 3
    assert " ".join(pages).count("Much") == 25


def test_a_wide_table_is_split_with_its_names_repeated(path):
    fields = (
        Field("name", "Name"),
        *(Field(f"c{n}", f"Column {n}", Style.WHOLE if n else Style.COUNT) for n in range(30)),
    )
    row = {"name": "Stage", **{f"c{n}": 7_000_000 + n for n in range(30)}}
    save_report([Result("Wide", "", tables=[Table("t", "T", fields, [row])])], path)
    (page,) = page_texts(path)
    assert re.findall(r"7000\d{3}", page) == [str(7_000_000 + n) for n in range(1, 30)]
    assert page.count("Stage") == page.count("(more columns)") + 1 > 2


def test_a_table_that_is_cut_short_says_so(path, monkeypatch):
    monkeypatch.setattr(page_tables, "MOST_ROWS", 5)
    save_report([Result("List", "", tables=[patient_list(9)])], path)
    assert "the first 5 of 9 rows" in page_texts(path)[0]


def test_cancelling_leaves_the_old_file_and_nothing_else(path):
    def cancel(done, doing):
        if doing.startswith("Drawing page 2"):
            raise Cancelled

    path.write_bytes(b"old")
    with pytest.raises(Cancelled):
        save_report([sample_result()], path, progress=cancel)
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: b"old"}


def test_a_figure_is_saved_in_each_format(tmp_path):
    for suffix in ("png", "svg", "pdf"):
        save_figure(stacked_plot(), tmp_path / f"figure.{suffix}", simulated=True)
    image = QImage(str(tmp_path / "figure.png"))
    assert image.dotsPerMeterX() * 0.0254 >= 300
    assert image.width() / image.dotsPerMeterX() == pytest.approx(0.18, abs=0.001)
    drawing = ElementTree.parse(tmp_path / "figure.svg")
    assert not drawing.findall(".//{*}image")
    assert drawing.findall(".//{*}clipPath")
    for text in (" ".join(drawing.getroot().itertext()), *page_texts(tmp_path / "figure.pdf")):
        assert "Died of the cancer" in text
        assert SIMULATED_NOTICE in text
    with pytest.raises(Refusal):
        save_figure(stacked_plot(), tmp_path / "figure.gif", simulated=True)
    assert len(list(tmp_path.iterdir())) == 3
