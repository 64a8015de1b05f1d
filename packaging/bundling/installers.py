"""From a frozen folder to the files that are handed out."""

import re
import shlex
import subprocess
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from bundling.layout import COMMAND, PACKAGING, PRODUCT, PUBLISHER, VERSION
from bundling.processes import run
from bundling.signing import signing_command

SITE_FOLDERS = ("calculators", "life-tables")
PERMANENT_64_BIT = 16 | 256  # a component's attributes; wixl has no word for "permanent"


@dataclass(frozen=True)
class Payload:
    program: Path
    site: Path | None = None  # what a site puts beside the program
    version: str = VERSION

    def files(self) -> dict[Path, Path]:
        """Each file, by its place in the installed folder."""
        folders = filter(None, (self.program, self.site))
        return {file.relative_to(folder): file for folder in folders for file in files_in(folder)}


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def make_tarball(payload: Payload, output: Path) -> None:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        mode = 0o755 if member.mode & 0o100 else 0o644
        return member.replace(uid=0, gid=0, uname="", gname="", mode=mode, deep=False)

    with tarfile.open(output, "w:gz", compresslevel=6) as archive:
        for place, file in payload.files().items():
            archive.add(file, COMMAND / place, filter=anonymous)


def make_portable(payload: Payload, output: Path) -> None:
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in SITE_FOLDERS:
            archive.mkdir(f"{PRODUCT}/{name}")
        for place, file in payload.files().items():
            archive.write(file, PRODUCT / place)


def make_setup(payload: Payload, icon: Path, output: Path, signing: str | None = None) -> None:
    size = sum(file.stat().st_size for file in payload.files().values())
    values = {"VERSION": payload.version, "PUBLISHER": PUBLISHER, "PROGRAM": payload.program, "SITE": payload.site}
    values |= {"ICON": icon, "KILOBYTES": str(size // 1024), "OUTPUT": output}
    options = [f"-D{name}={value}" for name, value in values.items() if value]
    if signing:  # the uninstaller exists as a file only for this moment
        sign = shlex.join(signing_command(signing, Path("%1"), Path("%1.signed")))
        options.append(f"-X!uninstfinalize `{sign} && mv %1.signed %1` = 0")
    run("makensis", "-WX", "-V2", *options, PACKAGING / "installer.nsi")


def make_msi(payload: Payload, icon: Path, output: Path) -> None:
    with TemporaryDirectory() as name:
        work = Path(name)
        (work / "nothing").mkdir()
        # wixl takes only relative paths.
        for link, target in {"Program": payload.program, "Site": payload.site or "nothing", "icon.ico": icon}.items():
            (work / link).symlink_to(target)
        lists = {group: _file_list(work / group) for group in ("Program", "Site")}
        for group, text in lists.items():
            (work / f"{group}.wxs").write_text(text, encoding="utf-8")
        values = {
            "Version": payload.version,
            "Publisher": PUBLISHER,
            "Win64": "yes",
            "Program": "Program",
            "Site": "Site",
        }
        options = ["--arch=x64", f"--output={output}", *(f"--define={name}={value}" for name, value in values.items())]
        run("wixl", *options, PACKAGING / "installer.wxs", "Program.wxs", "Site.wxs", cwd=work)
    # An upgrade first uninstalls, and the next version may come without the site's files.
    for component in re.findall(r'<Component [^>]*\bId="([^"]+)"', lists["Site"]):
        update = f"UPDATE `Component` SET `Attributes` = {PERMANENT_64_BIT} WHERE `Component` = '{component}'"
        run("msibuild", output, "-q", update)


def _file_list(folder: Path) -> str:
    command = ["wixl-heat", "--win64", f"--prefix={folder}/", "--directory-ref=INSTALLDIR"]
    command += [f"--component-group={folder.name}", f"--var=var.{folder.name}"]
    names = "".join(f"{file}\n" for file in files_in(folder))
    return subprocess.check_output(command, input=names, encoding="utf-8", timeout=300)
