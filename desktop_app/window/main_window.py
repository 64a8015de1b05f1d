"""The tabs and the menus. It opens on the calculator; the registry's half loads when it is first wanted."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QTabWidget, QWidget

from desktop_app.drawing.theme import STYLE_SHEET
from desktop_app.tabs.calculator.tab import CalculatorTab
from desktop_app.widgets.drops import dropped_files
from desktop_app.widgets.file_dialogs import SPREADSHEET_SUFFIXES, ask_to_open
from desktop_app.widgets.job import JobBar, JobRunner, in_background
from desktop_app.widgets.messages import literal, show_failure
from engine.errors import Refusal
from engine.prediction.calculator_file import SUFFIX
from engine.register import FAMILIES, request_names
from engine.settings import Site, load_preferences, load_site

if TYPE_CHECKING:
    from desktop_app.window.study_commands import StudyCommands


class Tab(NamedTuple):
    title: str
    manual_page: str
    widget: str  # module:class
    kinds: tuple[str, ...] = ()  # the analyses to load with it, in the background


TABS = (
    Tab("Calculator", "calculator.md", "desktop_app.tabs.calculator.tab:CalculatorTab"),
    Tab("Cohort", "cohort.md", "desktop_app.tabs.cohort.tab:CohortTab", ("describe", "curves")),
    Tab("Models", "models.md", "desktop_app.tabs.models.tab:ModelsTab", (*FAMILIES, "predict", "compare", "template")),
    Tab("Validation", "validation.md", "desktop_app.tabs.validation.tab:ValidationTab", ("validate", "recalibrate")),
    Tab("Life tables", "life-tables.md", "desktop_app.tabs.life_tables.tab:LifeTablesTab", ("population",)),
    Tab("Trends", "trends.md", "desktop_app.tabs.trends.tab:TrendsTab", ("trends",)),
)
CALCULATOR, COHORT = 0, 1
EXAMPLES = {
    "breast_cancer": "Breast cancer: Rotterdam and GBSG",
    "simulated_registry": "A simulated gastric registry",
    "simulated_trends": "Simulated survival by year of diagnosis",
}


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setStyleSheet(STYLE_SHEET)
        try:
            site = load_site()
        except Refusal as refusal:
            show_failure(self, refusal)
            site = Site(calculator_only=True)  # a site that meant to hide the other tabs must not have them shown
        self._calculator_only = site.calculator_only
        self.calculator = CalculatorTab()
        self.study: StudyCommands | None = None
        self.pages: dict[int, QWidget] = {CALCULATOR: self.calculator}
        self._may_close = False
        self.runner = JobRunner(self)
        self._job_bar = JobBar(self.runner)
        self._job_bar.setFixedWidth(18 * self.fontMetrics().height())
        self.tabs = QTabWidget()
        self.tabs.tabBar().setProperty("role", "main")
        self.tabs.tabBar().setAccessibleName("Tabs")
        self.tabs.setTabBarAutoHide(True)
        self.tabs.setCornerWidget(self._job_bar)
        self.tabs.addTab(self.calculator, TABS[CALCULATOR].title)
        self._holders = {} if site.calculator_only else {place: QStackedWidget() for place in range(1, len(TABS))}
        for place, holder in self._holders.items():
            self.tabs.addTab(holder, TABS[place].title)
        for place in range(self.tabs.count()):
            QShortcut(QKeySequence(f"Ctrl+{place + 1}"), self, partial(self.tabs.setCurrentIndex, place))
        self.tabs.currentChanged.connect(self._tab_chosen)
        # Queued, so that building a long form and drawing it do not add up to one stall.
        self.calculator.file_opened.connect(self._show_calculator, Qt.ConnectionType.QueuedConnection)
        self.setCentralWidget(self.tabs)
        self.setWindowTitle("Survival Desk")
        self.setAcceptDrops(True)
        self._add_menus()
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 900)))

    def open_file(self, path: Path) -> None:
        if self._calculator_only or path.suffix.lower() in (SUFFIX, ".json"):
            self.calculator.open_file(path)
        elif path.suffix.lower() == ".toml":
            self.with_study(lambda study: study.open(path))
        else:
            self.with_study(lambda study: study.session.import_wanted.emit(None, path))

    def with_study(self, then: Callable[["StudyCommands"], object]) -> None:
        """Load the registry's half and the current tab, if that has not been done, and go on."""
        place = next((place for place in (COHORT, self.tabs.currentIndex()) if place not in self.pages), None)
        if place is None:
            assert self.study is not None
            then(self.study)
            return

        def build(classes: list[Any]) -> None:
            commands, tab, *_ = classes
            self.study = self.study or commands(self, self.tabs, self.runner, self.open_file)
            if place not in self.pages:
                self.pages[place] = tab(self.study.session)
            in_background(self, lambda: None, show)  # so that the window answers between building and showing

        def show(_: None) -> None:
            self._holders[place].addWidget(self.pages[place])
            self.with_study(then)

        requests = (request_names()[kind] for kind in TABS[place].kinds)
        names = ("desktop_app.window.study_commands:StudyCommands", TABS[place].widget, *requests)
        in_background(self, lambda: [resolve_name(name) for name in names], build)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.study is not None and self.study.session.unsaved and not self._may_close:
            event.ignore()
            self.study.once_saved(self._close_now)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_files(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_file(dropped_files(event)[0])

    def _close_now(self) -> None:
        self._may_close = True
        self.close()

    def _show_calculator(self) -> None:
        self.tabs.setCurrentIndex(CALCULATOR)

    def _tab_chosen(self, place: int) -> None:
        if place not in self.pages:
            self.with_study(lambda _: None)

    def _add_menus(self) -> None:
        file = self.menuBar().addMenu("&File")
        file.addAction("&Open…", QKeySequence.StandardKey.Open, self._ask_to_open)
        if not self._calculator_only:
            self._add_study_actions(file)
        file.addSeparator()
        file.addAction("E&xit", QKeySequence("Ctrl+Q"), self.close)
        menu = self.menuBar().addMenu("&Help")
        menu.addAction(
            "&Help for this tab", QKeySequence("F1"), lambda: self._help(TABS[self.tabs.currentIndex()].manual_page)
        )
        menu.addAction("&Manual", lambda: self._help("index.md"))
        menu.addAction("&Self-check…", lambda: self._show("self_check_dialog:SelfCheckDialog"))
        menu.addAction("&About Survival Desk", lambda: self._show("about:AboutDialog"))

    def _add_study_actions(self, file: QMenu) -> None:
        def add(menu: QMenu, text: str, command: Callable[["StudyCommands"], object], keys: str = "") -> None:
            menu.addAction(text, QKeySequence(keys), lambda: self.with_study(command))

        self._recent = file.addMenu("Open a &recent study")
        file.aboutToShow.connect(self._list_recent)
        examples = file.addMenu("Open an &example")
        for stem, title in EXAMPLES.items():
            examples.addAction(title, partial(self._open_example, stem))
        file.addSeparator()
        add(file, "&New study", lambda study: study.new())
        add(file, "&Save study", lambda study: study.save(), "Ctrl+S")
        add(file, "Save study &as…", lambda study: study.save_as())
        add(file, "Rerun the study on a new ex&port…", lambda study: study.rerun())
        add(file, "Export the &whole study…", lambda study: study.export())

    def _list_recent(self) -> None:
        self._recent.clear()
        for name in load_preferences().recent_studies:
            self._recent.addAction(literal(name), partial(self.open_file, Path(name)))
        self._recent.setEnabled(not self._recent.isEmpty())

    def _open_example(self, stem: str) -> None:
        self.with_study(lambda study: study.open_example(stem))

    def _ask_to_open(self) -> None:
        suffixes = (SUFFIX,) if self._calculator_only else (".toml", SUFFIX, *SPREADSHEET_SUFFIXES)
        kinds = "Calculators" if self._calculator_only else "Studies, spreadsheets and calculators"
        if path := ask_to_open(self, "Open", f"{kinds} ({' '.join('*' + s for s in suffixes)});;All files (*)"):
            self.open_file(path)

    def _help(self, page: str) -> None:
        self._show("manual:Manual", page)

    def _show(self, dialog: str, *arguments: object) -> None:
        resolve_name(f"desktop_app.window.{dialog}")(self, *arguments).show()
