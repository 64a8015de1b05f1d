"""Using the window as a person does: by what the controls say, with real clicks and keys."""

from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QListWidget,
    QTabBar,
    QWidget,
)

from desktop_app.drawing.theme import STYLE_SHEET
from desktop_app.widgets.analysis_panel import AnalysisPanel
from desktop_app.widgets.job import any_job_running
from desktop_app.widgets.session import Session
from engine.cohort.choices import CohortChoices

LEFT = Qt.MouseButton.LeftButton


def shown(parent, kind=QWidget):
    return [widget for widget in parent.findChildren(kind) if widget.isVisible()]


def named(parent, name, kind):
    """The visible control with this accessible name."""
    found = [widget for widget in shown(parent, kind) if widget.accessibleName() == name]
    assert found, f"no {kind.__name__} named {name!r} among {[w.accessibleName() for w in shown(parent, kind)]}"
    return found[0]


def button(parent, text):
    buttons = shown(parent, QAbstractButton)
    found = [b for b in buttons if b.text().replace("&", "").startswith(text) or b.accessibleName() == text]
    assert found, f"no button {text!r} among {[b.text() for b in buttons]}"
    return found[0]


def click(parent, text):
    target = button(parent, text)
    assert target.isEnabled(), f"{text!r} is disabled"
    # Near the left edge, where a tick box has its box.
    QTest.mouseClick(target, LEFT, pos=target.rect().adjusted(0, 0, 16 - target.width(), 0).center())


def type_into(parent, name, text):
    edit = named(parent, name, QLineEdit)
    QTest.keyClick(edit, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClick(edit, Qt.Key.Key_Delete)
    QTest.keyClicks(edit, text)


def choose(parent, name, text):
    box = named(parent, name, QComboBox)
    place = box.findText(text, Qt.MatchFlag.MatchExactly)
    place = place if place >= 0 else box.findText(text, Qt.MatchFlag.MatchStartsWith)
    assert place >= 0, f"{text!r} is not among {[box.itemText(i) for i in range(box.count())]}"
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(place, 0))
    QTest.keyClick(box.view(), Qt.Key.Key_Return)


def tick(parent, name, *texts):
    view = named(parent, name, QListWidget)
    for text in texts:
        (item,) = view.findItems(text, Qt.MatchFlag.MatchExactly)
        view.scrollToItem(item)
        QTest.mouseClick(view.viewport(), LEFT, pos=view.visualItemRect(item).center())


def go_to(parent, text):
    """Click the visible tab with this text."""
    for bar in shown(parent, QTabBar):
        for place in range(bar.count()):
            if bar.tabText(place).replace("&", "") == text:
                QTest.mouseClick(bar, LEFT, pos=bar.tabRect(place).center())
                return
    raise AssertionError(f"no tab {text!r}")


def visible_text(parent):
    return "\n".join(label.text() for label in shown(parent, QLabel))


def open_dialog():
    """The dialog on top, if any."""
    return QApplication.activeModalWidget() or next(
        (w for w in QApplication.topLevelWidgets() if isinstance(w, QDialog) and w.isVisible()), None
    )


def is_quiet():
    """No job runs, and none is about to."""
    timers = (t for w in QApplication.topLevelWidgets() for t in w.findChildren(QTimer))
    return not any_job_running() and not any(t.isSingleShot() and t.isActive() for t in timers)


def settle(qtbot, seconds=120):
    def settled():
        # A dialog's deletion, or a queued call, may be about to start the next job.
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        QApplication.processEvents()
        return is_quiet()

    for _ in range(2):
        qtbot.wait(1)
        qtbot.waitUntil(settled, timeout=seconds * 1000)


def answer_file_dialogs(monkeypatch, *paths):
    """The system's own dialogs cannot be clicked, so each one asked for from now on gives these files."""
    names = [str(path) for path in paths]
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (names[0], ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: names[0])
    monkeypatch.setattr(QFileDialog, "exec", lambda _: 1)
    monkeypatch.setattr(QFileDialog, "selectedFiles", lambda _: names)


def session_with(cohort=None, **others):
    session = Session()
    for name, each in ({} if cohort is None else {None: cohort, **others}).items():
        session.set_cohort(name, CohortChoices(file=each.source.file), each)
    return session


def on_screen(qtbot, widget):
    qtbot.addWidget(widget)
    widget.setStyleSheet(STYLE_SHEET)
    widget.resize(1366, 680)
    widget.show()
    qtbot.waitExposed(widget)
    return widget


def panel_for(qtbot, form_class, cohort=None, **others):
    session = session_with(cohort, **others)
    return on_screen(qtbot, AnalysisPanel(session, form_class(session)))


def main_window(qtbot):
    from desktop_app.window.main_window import MainWindow

    window = MainWindow()
    # Closing would ask about unsaved choices.
    qtbot.addWidget(
        window,
        before_close_func=lambda window: window.study and window.study.session.saved(window.study.session.study, None),
    )
    window.resize(1366, 700)
    window.show()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    settle(qtbot)
    return window


def menu(window, *texts):
    """Click through the menu bar: menu(window, "File", "Save study")."""
    holder = window.menuBar()
    for text in texts:
        action = next(action for action in holder.actions() if action.text().replace("&", "").startswith(text))
        if holder is window.menuBar():
            QTest.mouseClick(holder, LEFT, pos=holder.actionGeometry(action).center())
        else:  # a click on a submenu would only start its timer
            holder.setActiveAction(action)
            QTest.keyClick(holder, Qt.Key.Key_Return)
        holder = action.menu()


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        where = QPointF(window.rect().center())
        event = kind(where, Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
        QApplication.sendEvent(window, event)


def findings_on_show(window):
    (panel,) = shown(window, AnalysisPanel)
    assert panel.findings is not None, panel.placeholder.text
    return panel.findings
