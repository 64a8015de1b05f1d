"""The program's look. It is light under any system theme, so that the screen matches the printed page."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

import resources

FONT_FAMILY = "Noto Sans"
INK = "#1b2733"
MUTED = "#52606d"
RULE = "#d3dae1"
PAPER = "#ffffff"
PANEL = "#f3f5f8"
ACCENT = "#0b5c9e"
CAUTION_INK, CAUTION_PAPER = "#5f4200", "#fff4d6"
ERROR_INK, ERROR_PAPER = "#8f1d16", "#fdecea"

# A widget takes one of these looks through its "role" property.
# The window wears it, not the application, under which every widget would be restyled at each step of being laid out.
STYLE_SHEET = f"""
QLabel[role="title"] {{ font-size: 15pt; font-weight: bold; }}
QLabel[role="headline"] {{ font-size: 12pt; }}
QLabel[role="heading"] {{ font-weight: bold; }}
QLabel[role="hint"] {{ color: {MUTED}; }}
QLabel[role="caution"] {{ color: {CAUTION_INK}; background: {CAUTION_PAPER}; padding: 8px; border-radius: 4px; }}
QLabel[role="error"] {{ color: {ERROR_INK}; background: {ERROR_PAPER}; padding: 8px; border-radius: 4px; }}
QPushButton[role="primary"] {{
    color: {PAPER}; background: {ACCENT}; font-weight: bold;
    border: 2px solid {ACCENT}; border-radius: 4px; padding: 4px 14px;
}}
QPushButton[role="primary"]:hover {{ background: #094c83; }}
QPushButton[role="primary"]:focus {{ border-color: {INK}; }}
QPushButton[role="primary"]:disabled {{ color: {MUTED}; background: {RULE}; border-color: {RULE}; }}
QToolButton[role="foldout"] {{ color: {ACCENT}; border: 1px solid transparent; padding: 2px 0; }}
QToolButton[role="foldout"]:focus {{ border: 1px dotted {INK}; }}
QCheckBox::indicator, QAbstractItemView::indicator {{
    width: 13px; height: 13px; background: {PAPER}; border: 1px solid {MUTED}; border-radius: 2px;
}}
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{
    background: {ACCENT}; border-color: {ACCENT}; image: url("{(resources.ROOT / "tick.svg").as_posix()}");
}}
QCheckBox::indicator:disabled, QAbstractItemView::indicator:disabled {{ background: {RULE}; border-color: {RULE}; }}
QCheckBox::indicator:checked:disabled, QAbstractItemView::indicator:checked:disabled {{ background: {MUTED}; }}
QMenuBar, QMenu, QListView, QMessageBox {{ font-family: "{FONT_FAMILY}"; font-size: 10pt; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {RULE}; }}
QTabBar::tab {{ color: {MUTED}; padding: 5px 14px; border: none; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {INK}; border-bottom-color: {ACCENT}; }}
QTabBar::tab:hover {{ color: {INK}; }}
QTabBar[role="main"]::tab {{ padding: 6px 20px; font-weight: bold; border-bottom-width: 3px; }}
"""


def apply_theme(application: QApplication) -> None:
    for file in (resources.ROOT / "fonts").glob("*.ttf"):
        QFontDatabase.addApplicationFontFromData(file.read_bytes())
    application.setStyle("Fusion")
    application.styleHints().setColorScheme(Qt.ColorScheme.Light)
    font = QFont(FONT_FAMILY, 10)
    # Fully hinted text is measured by a much slower route in the Windows build.
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    application.setFont(font)
    application.setPalette(_palette())
    application.setWindowIcon(QIcon(str(resources.ROOT / "icon.svg")))


def _palette() -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(PANEL), QColor(PANEL))
    for text in (role.WindowText, role.Text, role.ButtonText, role.ToolTipText):
        palette.setColor(text, QColor(INK))
        palette.setColor(QPalette.ColorGroup.Disabled, text, QColor("#8793a0"))
    colours = {
        role.Base: PAPER,
        role.AlternateBase: PANEL,
        role.ToolTipBase: PAPER,
        role.PlaceholderText: "#6b7785",
        role.Highlight: ACCENT,
        role.Accent: ACCENT,
        role.HighlightedText: PAPER,
        role.Link: ACCENT,
    }
    for part, colour in colours.items():
        palette.setColor(part, QColor(colour))
    return palette
