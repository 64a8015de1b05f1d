"""The calculators, life tables and letterhead at hand. Whatever may lie on a network share is fetched in a job."""

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from desktop_app.widgets.job import JobRunner
from desktop_app.widgets.messages import explain
from desktop_app.widgets.preferences import remember_and_save
from engine.errors import Refusal
from engine.prediction import library
from engine.prediction.general_population import population_choices
from engine.prediction.library import Entry, Shelf
from engine.prediction.surroundings import Surroundings, letterhead, load_surroundings
from engine.progress import Progress
from engine.settings import load_preferences, load_site


class Stock(QObject):
    entries_changed = Signal(object)
    surroundings_changed = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._widget = parent
        self._shelves: dict[Shelf, list[Entry]] = {shelf: [] for shelf in Shelf}
        self._shelves[Shelf.BUILT_IN] = library.built_in_entries()
        self.surroundings = Surroundings()
        self.populations: dict[str, str] = {}
        self.population_name: str | None = None
        self.population_is_fixed = False
        with contextlib.suppress(Refusal):  # reported when the rest is fetched
            self.surroundings = letterhead()
        # One each, so that a share that does not answer holds up nothing else.
        self._runners = {Shelf.USER: JobRunner(parent), Shelf.SITE: JobRunner(parent)}
        self._settings_runner = JobRunner(parent)

    @property
    def entries(self) -> list[Entry]:
        """A file that was opened and also lies on a shelf is listed once."""
        by_path: dict[object, Entry] = {}
        for entry in (entry for entries in self._shelves.values() for entry in entries):
            by_path.setdefault(entry.path, entry)
        return list(by_path.values())

    def refresh(self) -> None:
        for shelf, read in ((Shelf.USER, library.user_entries), (Shelf.SITE, library.site_entries)):
            if not self._runners[shelf].busy:
                self._runners[shelf].start(read, partial(self._shelve, shelf))
        if not self._settings_runner.busy:
            self._reload_settings()

    def add_opened(self, entry: Entry) -> None:
        """It replaces any older reading of the same file."""
        for entries in self._shelves.values():
            entries[:] = [replace(entry, shelf=old.shelf) if old.path == entry.path else old for old in entries]
        self._shelve(Shelf.FILE, [*self._shelves[Shelf.FILE], entry])

    def choose_population(self, name: str | None) -> None:
        self.population_name = name
        self.surroundings = replace(self.surroundings, population=None)
        self.surroundings_changed.emit()
        self.change_settings({"life_table": name})

    def change_settings(self, changes: Mapping[str, object]) -> None:
        remember_and_save(self._widget, changes)
        self._reload_settings()

    def _reload_settings(self) -> None:
        self._settings_runner.start(self._read_settings, self._settings_read, self._settings_failed)

    def _read_settings(self, _progress: Progress) -> tuple[Surroundings, dict[str, str], str | None, bool]:
        fixed = load_site().life_table
        surroundings = load_surroundings()
        if surroundings.logo and QImage.fromData(surroundings.logo).isNull():
            problems = (*surroundings.problems, "The logo in the settings is not a picture that can be read.")
            surroundings = replace(surroundings, problems=problems)
        return surroundings, population_choices(), fixed or load_preferences().life_table, bool(fixed)

    def _settings_read(self, found: tuple[Surroundings, dict[str, str], str | None, bool]) -> None:
        self.surroundings, self.populations, self.population_name, self.population_is_fixed = found
        self.surroundings_changed.emit()

    def _settings_failed(self, error: Exception) -> None:
        self.surroundings = replace(self.surroundings, population=None, problems=(" ".join(explain(error)),))
        self.surroundings_changed.emit()

    def _shelve(self, shelf: Shelf, entries: list[Entry]) -> None:
        self._shelves[shelf] = entries
        self.entries_changed.emit(self.entries)
