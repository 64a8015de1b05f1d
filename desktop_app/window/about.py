"""What the program is, and whose work it stands on."""

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QVBoxLayout, QWidget

import resources
from desktop_app.widgets.messages import plain_label
from engine import DEVICE_NOTICE, __version__
from engine.prediction.life_table_library import SUFFIX, read_stored


class AboutDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("About Survival Desk")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        life_tables = sorted((resources.ROOT / "life_tables").glob(f"*{SUFFIX}"))
        paragraphs = (
            (f"Survival Desk {__version__}", "title"),
            ("Offline survival analysis for hospitals. It uses no network, and is free under the MIT licence.", ""),
            (DEVICE_NOTICE, ""),
            ("Life tables", "heading"),
            ("\n".join(read_stored(path).credit for path in life_tables), "hint"),
            ("Software", "heading"),
            (
                f"Built with Qt {qVersion()} and PySide6 (The Qt Company), used under the GNU LGPL version 3, and with "
                "NumPy, SciPy, pandas and other open libraries. The typeface is Noto Sans (SIL Open Font License). "
                "An installed copy has every notice, and where to get Qt's source, in THIRD-PARTY-NOTICES.txt.",
                "hint",
            ),
        )
        column = QVBoxLayout(self)
        for text, role in paragraphs:
            column.addWidget(plain_label(text, role))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.close)
        column.addWidget(buttons)
        width = 34 * self.fontMetrics().height()
        self.resize(width, column.totalHeightForWidth(width))
