"""PyInstaller's recipe, for Linux and for Windows: a folder, never packed."""

import sys
from pathlib import Path

sys.path.append(SPECPATH)

from bundling import contents
from bundling.components import components_of
from bundling.layout import COMMAND, PRODUCT, ROOT
from bundling.notices import write_bill, write_notices

found = Analysis(
    [str(ROOT / "desktop_app" / "__main__.py")],
    pathex=[str(ROOT)],
    datas=contents.own_data(),
    hiddenimports=contents.own_modules(),
    excludes=contents.UNUSED_MODULES,
)
files = [entry for entry in found.binaries + found.datas if contents.is_wanted(*entry[:2])]
modules = PYZ(found.pure)


def program(name, **options):
    return EXE(modules, found.scripts, name=name, exclude_binaries=True, upx=False, **options)


if sys.platform == "win32":
    from bundling.branding import version_details, write_icon

    icon = Path(workpath, "icon.ico")
    write_icon(icon)
    programs = [
        program(name, console=name == COMMAND, icon=str(icon), version=version_details(name))
        for name in (COMMAND, PRODUCT)
    ]
else:
    programs = [program(COMMAND)]

folder = Path(COLLECT(*programs, files, name=COMMAND, upx=False).name)
components = components_of(source for _, source, _ in files + found.pure + found.scripts)
write_notices(components, folder)
write_bill(components, folder)
