"""The file's rows as they were understood, and its problems. Only the cells on screen are ever turned into text."""

from collections.abc import Sequence

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from desktop_app.drawing.theme import CAUTION_PAPER
from desktop_app.widgets.table_view import NO_PARENT, Index
from engine.cohort.draft import Draft
from engine.columns import Column, Labels, Numbers
from engine.sheets.read_column import Problem
from engine.sheets.words import text_of

_DISPLAY, _BACKGROUND = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.BackgroundRole
_KINDS = {"number": "Numbers", "date": "Dates", "label": "Labels"}


class _RowsModel(QAbstractTableModel):
    def __init__(self, draft: Draft, parent: QTableView) -> None:
        super().__init__(parent)
        self._sheet = draft.sheet
        # A role can change how a column is read, and the preview must show what the cohort holds.
        roles = draft.cohort.source if draft.cohort else None
        self._read = [draft.sheet.read[summary.name] for summary in draft.summaries]
        self._columns = [
            roles.columns[s.name] if roles and s.name in roles.roles.values() else read.column
            for s, read in zip(draft.summaries, self._read, strict=True)
        ]
        self._places = list(draft.sheet.table.layout.places.values())
        self._problem_rows = {problem.row for problem in roles.problems if problem.left_out} if roles else set()
        self.headings = [
            f"{s.name}\n{_KINDS[s.kind]}, {f'{s.missing:,}' if s.missing else 'none'} missing\n{s.span}"
            for s in draft.summaries
        ]

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self._sheet.rows)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        if role not in (_DISPLAY, _BACKGROUND):
            return None
        line, read = index.row(), self._read[index.column()]
        in_doubt = line in read.unreadable
        if role == _BACKGROUND:
            return QColor(CAUTION_PAPER) if in_doubt or self._sheet.rows[line] in self._problem_rows else None
        if in_doubt or read.questions:
            table = self._sheet.table
            cell = table.grid.columns[self._places[index.column()]].at(table.layout.lines[line])
            return "" if cell is None else text_of(cell)[:200]
        return _cell_text(self._columns[index.column()], line)[:200]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        if role != _DISPLAY:
            return None
        return str(self._sheet.rows[section]) if orientation is Qt.Orientation.Vertical else self.headings[section]


class _ProblemsModel(QAbstractTableModel):
    headings = ("Row", "Column", "Effect", "Reason")

    def __init__(self, problems: Sequence[Problem], parent: QTableView) -> None:
        super().__init__(parent)
        self._problems = problems

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self._problems)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.headings)

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        problem = self._problems[index.row()]
        cells = (str(problem.row), problem.column, problem.effect, problem.reason)
        return cells[index.column()] if role == _DISPLAY else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        return self.headings[section] if role == _DISPLAY and orientation is Qt.Orientation.Horizontal else None


class _View(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__(wordWrap=False, cornerButtonEnabled=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(name)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setHighlightSections(False)
            header.setSectionsClickable(False)

    def replace_model(self, model: QAbstractTableModel, widest: Sequence[str]) -> None:
        old, selection = self.model(), self.selectionModel()
        self.setModel(model)
        if old is not None:
            old.deleteLater()
            selection.deleteLater()
        line = self.fontMetrics().height()
        for place, text in enumerate(widest):
            self.setColumnWidth(place, min(self.fontMetrics().size(0, text).width() + line, 16 * line))


class RowsView(_View):
    def __init__(self) -> None:
        super().__init__("Preview of the file")

    def show_draft(self, draft: Draft) -> None:
        model = _RowsModel(draft, self)
        self.replace_model(model, model.headings)


class ProblemsView(_View):
    def __init__(self) -> None:
        super().__init__("Problems in the file")
        self.verticalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)

    def show_problems(self, problems: Sequence[Problem]) -> None:
        column = max((problem.column for problem in problems[:200]), key=len, default="")
        self.replace_model(_ProblemsModel(problems, self), ["0000000", f"{column}\nColumn", "cell counted as missing"])
        # Reasons are scrolled to, never cut short.
        reason = max((problem.reason for problem in problems[:200]), key=len, default="")
        self.setColumnWidth(3, self.fontMetrics().horizontalAdvance(f"{reason}    "))
        self.setMaximumHeight(round((min(len(problems), 7.5) + 2) * self.verticalHeader().defaultSectionSize()))


def _cell_text(column: Column, line: int) -> str:
    if isinstance(column, Labels):
        return column.levels[column.codes[line]] if column.codes[line] >= 0 else ""
    if column.take(slice(line, line + 1)).missing[0]:
        return ""
    return text_of(float(column.values[line])) if isinstance(column, Numbers) else str(column.values[line])
