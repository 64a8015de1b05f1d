"""What goes into the frozen program, and what is left out."""

import re
from pathlib import Path, PurePath

from bundling.layout import ROOT

# The libraries can import these, but never do for anything that we ask of them.
UNUSED_MODULES = [
    *("_pytest", "jinja2", "mypy", "openpyxl", "packaging", "pygments", "pytest", "rich", "setuptools"),
    *("curses", "pdb", "readline", "sqlite3", "ssl", "_ssl", "tkinter", "xmlrpc", "pydoc_data"),
    *("pandas.io.formats.style", "pandas.plotting._matplotlib"),
    *(f"scipy.{name}" for name in ("fft", "integrate", "interpolate", "ndimage", "optimize", "spatial", "stats")),
    *("scipy.sparse.csgraph", "pyqtgraph.examples", "pyqtgraph.opengl"),
    *(f"PySide6.Qt{name}" for name in ("DBus", "Network", "Qml", "Quick", "Test", "UiTools")),
]
_QT_LIBRARIES = {"Core", "DBus", "Gui", "OpenGL", "OpenGLWidgets", "PrintSupport", "Svg", "Widgets", "XcbQpa"}
_QT_PLUGINS = re.compile(r"(lib)?(q(windows|xcb|offscreen|jpeg|svg|svgicon)\.|cups|compose|ibus)")
# Windows 10 has its own C runtime, nothing draws with OpenGL, and the program speaks English.
_NOT_NEEDED = re.compile(r"ucrtbase\.dll|api-ms-win-.*|opengl32sw\.dll|.*\.(qm|pyi|lib)")
# Of Linux's own libraries, only those that many desktops lack. The rest must match the PC's drivers and settings.
_RARE_ON_LINUX = re.compile(r"libxcb-(cursor|icccm|image|keysyms|render-util|util|xkb)\.|libxkbcommon")


def own_modules() -> list[str]:
    """All of them, since analyses, model families, commands, tabs and dialogs are imported by name."""
    files = (file for package in ("desktop_app", "engine") for file in (ROOT / package).rglob("*.py"))
    return sorted(".".join(file.relative_to(ROOT).with_suffix("").parts) for file in files if file.stem[:2] != "__")


def own_data() -> list[tuple[str, str]]:
    """Each file, and its folder in the bundle."""
    return [
        (str(file), str(place / file.parent.relative_to(folder)))
        for folder, place in ((ROOT / "resources", Path("resources")), (ROOT / "docs", Path("resources/help")))
        for file in sorted(folder.rglob("*"))
        if file.is_file() and file.suffix not in (".py", ".pyc")
    ]


def from_linux_itself(source: str) -> bool:
    return source.startswith(("/lib/", "/usr/lib/"))


def is_wanted(destination: str, source: str) -> bool:
    path = PurePath(destination)
    if from_linux_itself(source):
        return bool(_RARE_ON_LINUX.match(path.name))
    if path.parts[0] == "PySide6" and "plugins" in path.parts:
        return bool(_QT_PLUGINS.match(path.name))
    if qt := re.match(r"(?:lib)?Qt6(\w+)\.", path.name):
        return qt[1] in _QT_LIBRARIES
    return not _NOT_NEEDED.fullmatch(path.name.lower())
