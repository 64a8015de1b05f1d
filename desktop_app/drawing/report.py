"""Results as a report, for a PDF or a printer. All of it is safe outside the window's thread."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QPainter

from desktop_app.drawing.flow import Block, Flow
from desktop_app.drawing.lettering import RIGHT, Lettering
from desktop_app.drawing.looks import pen
from desktop_app.drawing.page_figures import NOTE_SIZE, TITLE_SIZE, add_figure
from desktop_app.drawing.page_tables import add_table
from desktop_app.drawing.pages import Pages, Paper, pdf_bytes, preferred_paper, save_pdf
from desktop_app.drawing.theme import CAUTION_INK, CAUTION_PAPER, ERROR_INK, MUTED, RULE
from engine import DEVICE_NOTICE, SIMULATED_NOTICE, __version__
from engine.progress import Progress, portion, silent
from engine.results.display import provenance, shown_tables
from engine.results.result import Result
from engine.results.small_counts import as_shared

STUDY_TITLE = "Study report"
_HEADER, _FOOTER = 26.0, 28.0
_BETWEEN = 22.0
_BODY_SIZE = 11


def save_report(
    results: Sequence[Result],
    path: Path,
    *,
    hide_small_counts: bool = False,
    paper: Paper | None = None,
    progress: Progress = silent,
) -> None:
    paint = partial(paint_report, results, hide_small_counts, progress)
    save_pdf(path, paint, paper or preferred_paper(), results[0].title if len(results) == 1 else STUDY_TITLE)


def report_bytes(result: Result) -> bytes:
    """One Result's PDF, held in memory."""
    return pdf_bytes(partial(paint_report, [result], False, silent), preferred_paper(), result.title)


def paint_report(results: Sequence[Result], hide_small_counts: bool, progress: Progress, pages: Pages) -> None:
    """Each result starts a page. Several are preceded by a list of contents."""
    size = pages.rect.width(), pages.rect.height() - _HEADER - _FOOTER
    chapters = []
    for number, result in enumerate(results):
        flow, share = Flow(*size), 0.4 / len(results)
        _add_result(flow, as_shared(result, hide_small_counts), portion(progress, share * number, share * (number + 1)))
        chapters.append((flow, result.title, result.simulated))
    if len(results) != 1:
        lengths = [len(flow.pages) for flow, _, _ in chapters]
        first_page = len(_contents(Flow(*size), results, lengths, 0).pages) + 1
        contents = _contents(Flow(*size), results, lengths, first_page)
        chapters.insert(0, (contents, STUDY_TITLE, any(result.simulated for result in results)))
    last = chapters[-1][0]
    last.skip(4)
    last.text(DEVICE_NOTICE, Lettering(NOTE_SIZE), MUTED)

    sheets = [(chapter, page) for chapter in chapters for page in range(len(chapter[0].pages))]
    for number, ((flow, title, simulated), page) in enumerate(sheets, 1):
        progress(0.4 + 0.6 * number / len(sheets), f"Drawing page {number} of {len(sheets)}")
        if number > 1:
            pages.new_page()
        _paint_margins(pages, title if page else "", simulated, f"Page {number} of {len(sheets)}")
        flow.paint(pages.painter, page, QPointF(0, _HEADER))


def _add_result(flow: Flow, result: Result, progress: Progress) -> None:
    body, closing = Lettering(_BODY_SIZE), provenance(result)
    flow.text(result.title, Lettering(21, bold=True))
    flow.skip(6)
    flow.text(result.headline, Lettering(14))
    flow.skip(4)
    for caution in result.cautions:
        flow.skip(5)
        flow.panel(caution, body, CAUTION_INK, CAUTION_PAPER)
    for figure in result.figures:
        progress(0.0, f"Laying out {figure.title}")
        flow.skip(_BETWEEN)
        add_figure(flow, figure)
    for table in shown_tables(result):
        flow.skip(_BETWEEN)
        add_table(flow, table, portion(progress, 0.5, 1.0))
    for heading, paragraphs in (("Notes", result.notes), ("Methods", [result.methods])):
        if any(paragraphs):
            flow.skip(_BETWEEN - 6)
            # The closing lines follow the methods, and must not be alone on a page.
            flow.reserve(flow.text_height(paragraphs[0], body) + (len(closing) + 5) * body.line_height)
            flow.text(heading, Lettering(TITLE_SIZE, bold=True))
            for paragraph in paragraphs:
                flow.skip(4)
                flow.text(paragraph, body)
    flow.skip(12)
    for line in closing:
        flow.text(line, Lettering(NOTE_SIZE), MUTED)


def _contents(flow: Flow, results: Sequence[Result], lengths: Sequence[int], page: int) -> Flow:
    heading = Lettering(TITLE_SIZE, bold=True)

    def draw(lines: list[str], number: int, painter: QPainter) -> None:
        heading.draw(painter, 0, 0, lines)
        heading.draw(painter, flow.width, 0, [str(number)], RIGHT)

    flow.text(STUDY_TITLE, Lettering(21, bold=True))
    flow.skip(8)
    for result, length in zip(results, lengths, strict=True):
        lines = heading.wrap(result.title, flow.width - 50)
        flow.skip(8)
        flow.add(Block(heading.height(lines), partial(draw, lines, page)))
        page += length
    return flow


def _paint_margins(pages: Pages, running_title: str, simulated: bool, page_number: str) -> None:
    painter, width, small = pages.painter, pages.rect.width(), Lettering(NOTE_SIZE)
    lines = small.wrap(running_title, width * 0.55)
    small.draw(painter, 0, 0, [f"{lines[0]}…"] if len(lines) > 1 else lines, colour=MUTED)
    if simulated:
        Lettering(_BODY_SIZE, bold=True).draw(painter, width, 0, [SIMULATED_NOTICE], RIGHT, ERROR_INK)
    top = pages.rect.height() - small.line_height
    painter.setPen(pen(RULE, 0.8))
    painter.drawLine(QLineF(0, top - 4, width, top - 4))
    small.draw(painter, 0, top, [f"Survival Desk {__version__}, {date.today().isoformat()}"], colour=MUTED)
    small.draw(painter, width, top, [page_number], RIGHT, MUTED)
