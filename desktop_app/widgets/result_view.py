"""Any Result as one scrolling page, with a list to jump by and buttons to save and print."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from desktop_app.widgets.drop_down import DropDown
from desktop_app.widgets.export_bar import ExportBar
from desktop_app.widgets.result_sections import FigureSection, Section, TableSection, opening_section
from desktop_app.widgets.turns import Turns
from engine.results.display import provenance, shown_tables
from engine.results.result import Result
from engine.results.small_counts import as_shared

_MOST_WIDTH_IN_LINES = 56
_LAYOUT_DEPTH = 6  # from a figure up to the scrolling page


class ResultView(QWidget):
    """Sections are built one at a time between events, so that no Result is too long to show at once."""

    def __init__(self) -> None:
        super().__init__()
        self.result: Result | None = None
        self.bar = ExportBar()
        self.contents = DropDown()
        self.contents.setAccessibleName("Go to")
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setAccessibleName("Result")
        self.scroller.setFrameShape(QFrame.Shape.NoFrame)
        self.scroller.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._sections: list[Section] = []
        self._wanted: int | None = None  # the section to keep in sight, until the user scrolls
        self._builder = Turns(self, 1)

        paper = QWidget(autoFillBackground=True)
        paper.setBackgroundRole(QPalette.ColorRole.Base)
        self._page, self._text = QHBoxLayout(paper), QWidget(paper)
        self._page.setContentsMargins(0, 0, 0, 0)
        self.scroller.setWidget(paper)
        self.bar.row.insertWidget(0, self.contents, 1)
        self.setTabOrder(self.contents, self.bar.hide_small_counts)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.bar)
        column.addWidget(self.scroller, 1)
        self.contents.activated.connect(self._go_to)
        self.scroller.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.scroller.verticalScrollBar().rangeChanged.connect(self._keep_place, Qt.ConnectionType.QueuedConnection)
        self.bar.hide_small_counts.toggled.connect(self._hiding_changed)
        self.clear()

    def show_result(self, result: Result) -> None:
        self.clear()
        self.result = result
        self.bar.offer([result])
        shared = as_shared(result, self.bar.hide_small_counts.isChecked())
        words = [("Notes", "heading"), *((note, "") for note in shared.notes)] if shared.notes else []
        words += [("Methods", "heading"), (shared.methods, "")] if shared.methods else []
        words.append(("\n".join(provenance(result)), "hint"))
        sections: list[tuple[str, Callable[[], Section]]] = [
            ("Summary", partial(opening_section, shared)),
            *((f"Figure: {f.title}", partial(FigureSection, f, result, self.bar)) for f in shared.figures),
            *((f"Table: {t.title}", partial(TableSection, t, result, self.bar)) for t in shown_tables(shared)),
            ("Notes and methods", partial(Section, words)),
        ]
        self.contents.addItems([title for title, _ in sections])
        self._builder.start(partial(self._add, build) for _, build in sections)

    def clear(self) -> None:
        self.result, self._wanted = None, None
        self._sections = []
        self._builder.stop()
        self.contents.clear()
        self.bar.offer(())
        self._text.hide()
        self._text.deleteLater()
        self._text, line = QWidget(), self.fontMetrics().height()
        self._text.setMaximumWidth(_MOST_WIDTH_IN_LINES * line)
        self._column = QVBoxLayout(self._text)
        self._column.setContentsMargins(line, line * 2 // 3, line, line)
        self._column.setSpacing(line * 4 // 3)
        self._column.addStretch(1)
        self._page.addWidget(self._text)
        self.scroller.verticalScrollBar().setValue(0)

    def _add(self, build: Callable[[], Section]) -> None:
        section = build()
        self._column.insertWidget(len(self._sections), section)
        self._sections.append(section)
        section.show()
        # Qt passes a new size up by one parent in each turn, and would meanwhile draw the sections squeezed together.
        for _ in range(_LAYOUT_DEPTH):
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def _go_to(self, place: int) -> None:
        self._wanted = place
        self._keep_place()

    def _keep_place(self) -> None:
        """Also called whenever the page grows, since the section may not have been built or laid out yet."""
        if (place := self._wanted) is not None and place < len(self._sections):
            top = self._sections[place].y() - self._column.contentsMargins().top()
            self.scroller.verticalScrollBar().setValue(top)
            self._wanted = place
            self.contents.setCurrentIndex(place)

    def _scrolled(self, top: int) -> None:
        self._wanted = None
        reading = top + self.scroller.viewport().height() // 8
        self.contents.setCurrentIndex(max(sum(0 < section.y() <= reading for section in self._sections) - 1, 0))

    def _hiding_changed(self) -> None:
        """The screen follows too, so that what is copied from it hides the same counts."""
        if self.result is not None:
            reading = self.contents.currentText()
            self.show_result(self.result)
            self._wanted = max(self.contents.findText(reading), 0)
