"""The icon and the version details of the Windows programs."""

import struct
from pathlib import Path

from PyInstaller.utils.win32 import versioninfo
from PySide6.QtCore import QBuffer, QSize
from PySide6.QtGui import QImageReader, QImageWriter

from bundling.layout import PRODUCT, PUBLISHER, ROOT, VERSION

ICON_SIZES = (16, 20, 24, 32, 40, 48, 64, 256)


def write_icon(path: Path) -> None:
    """An .ico is a list of pictures. Qt's own writer holds only one size, which Windows would blur."""
    pictures = [_png(size) for size in ICON_SIZES]
    index, offset = struct.pack("<HHH", 0, 1, len(pictures)), 6 + 16 * len(pictures)
    for size, picture in zip(ICON_SIZES, pictures, strict=True):
        index += struct.pack("<BBBBHHII", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset)
        offset += len(picture)
    path.write_bytes(index + b"".join(pictures))


def version_details(program: str) -> versioninfo.VSVersionInfo:
    numbers = (*map(int, VERSION.split(".")), 0)
    texts = {
        "CompanyName": PUBLISHER,
        "FileDescription": PRODUCT,
        "FileVersion": VERSION,
        "LegalCopyright": f"{PUBLISHER}. MIT licence.",
        "OriginalFilename": f"{program}.exe",
        "ProductName": PRODUCT,
        "ProductVersion": VERSION,
    }
    british_unicode = (0x0809, 0x04B0)
    table = versioninfo.StringTable(
        "{:04X}{:04X}".format(*british_unicode), [versioninfo.StringStruct(*pair) for pair in texts.items()]
    )
    translation = versioninfo.VarFileInfo([versioninfo.VarStruct("Translation", list(british_unicode))])
    return versioninfo.VSVersionInfo(
        versioninfo.FixedFileInfo(numbers, numbers), [versioninfo.StringFileInfo([table]), translation]
    )


def _png(size: int) -> bytes:
    reader, buffer = QImageReader(str(ROOT / "resources" / "icon.svg")), QBuffer()
    reader.setScaledSize(QSize(size, size))
    if not QImageWriter(buffer, b"png").write(reader.read()):
        raise RuntimeError(f"The icon could not be drawn: {reader.errorString()}")
    return bytes(buffer.data().data())
