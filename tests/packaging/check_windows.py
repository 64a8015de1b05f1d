"""The Windows builds in dist/, each in a new Wine whose user has a name outside ASCII."""

import json
import shlex
import shutil
import zipfile

import pytest
from bundling.freezing import WINDOWS_ICON
from bundling.installers import Payload, files_in, make_msi, make_setup
from bundling.layout import COMMAND, MSI, PORTABLE, PRODUCT, SETUP, VERSION, frozen
from bundling.processes import run
from bundling.signing import sign, sign_binaries
from bundling.wine import BINARY_SUFFIXES, BINUTILS, WINE, imports_of, new_wine
from msgspec.structs import replace

import resources
from engine.prediction.calculator_file import read_calculator, save_calculator
from tests.packaging.journeys import CALCULATION, Installed, assert_is_the_build, check_commands, check_window
from tests.packaging.screen import desktop, wait_until

USER = "Zoë Müller 山"
START_MENU = f"Microsoft/Windows/Start Menu/Programs/{PRODUCT}.lnk"
# In every Windows 10 since 1809. Wine's own list would hide a missing Visual C++ runtime, since it has one.
PART_OF_WINDOWS = """advapi32 authz bcrypt bcryptprimitives comctl32 comdlg32 d3d9 d3d11 d3d12 dwmapi dwrite dxgi gdi32
    icuuc imm32 iphlpapi kernel32 mpr mscms netapi32 ntdll ole32 oleaut32 propsys rpcrt4 setupapi shcore shell32 shlwapi
    uiautomationcore user32 userenv uxtheme version winmm ws2_32 wtsapi32 crypt32"""
SYSTEM_DLLS = {*(f"{name}.dll" for name in PART_OF_WINDOWS.split()), "winspool.drv"}


@pytest.fixture
def wine():
    with new_wine(USER) as wine:
        yield wine


@pytest.fixture
def earlier(tmp_path):
    """A site's build of an earlier version: our own installers round a few files, one of them since dropped."""
    program, site = tmp_path / "program", tmp_path / "site files"
    (program / "_internal").mkdir(parents=True)
    (program / "_internal" / "dropped.txt").write_text("Only the earlier version has this.")
    for name in (PRODUCT, COMMAND):
        shutil.copy(frozen("windows") / f"{name}.exe", program)
    add_library(site, "site")
    (site / "site.toml").write_text('hospital = "Södersjukhuset"', encoding="utf-8")
    return Payload(program, site, "0.0.1")


def add_library(folder, owner):
    calculator = read_calculator(resources.ROOT / "calculators" / "oesophageal.sdcalc")
    save_calculator(replace(calculator, name=owner), folder / "calculators" / f"{owner}.sdcalc")
    (folder / "life-tables").mkdir(exist_ok=True)
    shutil.copy(resources.ROOT / "life_tables" / "us.json", folder / "life-tables" / f"{owner}.json")


def installed_in(folder, wine):
    work = wine.drive / "Clinic files"
    work.mkdir()
    console, windowed = ((WINE, wine.path(folder / f"{name}.exe")) for name in (COMMAND, PRODUCT))
    return Installed(console, windowed, wine.env, work, wine.path)


def roaming(wine):
    return wine.drive / "users" / USER / "AppData" / "Roaming"


def contents(*folders):
    return {file: file.read_bytes() for folder in folders for file in files_in(folder)}


def check_use(program, screen, *owners):
    check_commands(program)
    for owner in owners:
        answer = json.loads(program("calc", owner, *CALCULATION, "--life-table", owner, "--json"))
        assert 0 < answer["tables"]["risk"][-1]["general_population"] < 1
    check_window(program, screen)


def check_life_of(wine, name, earlier, *, folder, hive, install_earlier, install, uninstall, while_open):
    """Install a site's earlier build, upgrade to a plain one, use it, and uninstall."""
    install_earlier()
    assert (folder / "_internal" / "dropped.txt").is_file()
    own = roaming(wine) / PRODUCT
    add_library(own, "mine")
    add_library(folder, "added-later")
    kept = contents(own, folder / "calculators", folder / "life-tables")
    kept |= {folder / file.relative_to(earlier.site): content for file, content in contents(earlier.site).items()}

    install()
    assert not (folder / "_internal" / "dropped.txt").exists()
    assert_is_the_build(folder, "windows")
    (shortcut,) = wine.drive.rglob(START_MENU)  # Wine gives even the MSI's to the one user
    assert f"{PRODUCT}.exe".encode() in shortcut.read_bytes()
    assert listed_versions(wine) == [VERSION]
    program = installed_in(folder, wine)
    with desktop(wine.env["DISPLAY"], name) as screen:
        check_use(program, screen, "site", "mine")
        calculator, preferences = program.work / "models" / "Any death.sdcalc", own / "preferences.json"
        with screen.showing([WINE, "start", "/wait", wine.path(calculator)], wine.env) as double_click:
            screen.wait_for_window(PRODUCT)
            wait_until(lambda: calculator.name in preferences.read_text(encoding="utf-8"), "the calculator to open")
            screen.wait_until_still()
            screen.save("double-click")
            while_open()
            screen.wait_for_window(PRODUCT)
            screen.press("ctrl+q")
            assert double_click.wait(120) == 0
    assert not list(wine.drive.rglob("errors.log"))
    kept |= contents(program.work, own)

    uninstall()
    wait_until(lambda: not listed_versions(wine), "the uninstaller")
    assert contents(folder, program.work, own) == kept
    assert not shortcut.exists()
    wine.run("reg", "query", rf"{hive}\Software\Classes\.sdcalc", "/ve", status=1)


def listed_versions(wine):
    """As under Installed apps."""
    versions = []
    for root in ("HKCU", "HKLM"):
        key = rf"{root}\Software\Microsoft\Windows\CurrentVersion\Uninstall"
        wine.run("reg", "add", key, "/f")  # a key that is not there cannot be listed
        lines = wine.run("reg", "query", key, "/s").splitlines()
        versions += [line.split()[-1] for line in lines if "DisplayVersion" in line]
    return versions


def test_the_msi(wine, earlier, tmp_path):
    old, later_is_installed = tmp_path / "earlier.msi", 1603 % 256

    def build_and_install_twice():
        """As a site does when its own files change."""
        for _ in range(2):
            make_msi(earlier, WINDOWS_ICON, old)
            wine.run("msiexec", "/i", wine.path(old), "/qn")
        assert listed_versions(wine) == [earlier.version]

    check_life_of(
        wine,
        "msi",
        earlier,
        folder=wine.drive / "Program Files" / PRODUCT,
        hive="HKLM",
        install_earlier=build_and_install_twice,
        install=lambda: wine.run("msiexec", "/i", wine.path(MSI), "/qn"),
        uninstall=lambda: wine.run("msiexec", "/x", wine.path(MSI), "/qn"),
        while_open=lambda: wine.run("msiexec", "/i", wine.path(old), "/qn", status=later_is_installed),
    )


def test_the_setup_program(wine, earlier, tmp_path):
    make_setup(earlier, WINDOWS_ICON, old := tmp_path / "earlier-setup.exe")
    folder = roaming(wine).parent / "Local" / "Programs" / PRODUCT

    def install():
        wine.run(SETUP, "/S")
        # Windows merges a user's file types with the machine's. Wine looks only at the machine's.
        wine.run("reg", "copy", r"HKCU\Software\Classes", r"HKLM\Software\Classes", "/s", "/f")

    check_life_of(
        wine,
        "setup",
        earlier,
        folder=folder,
        hive="HKCU",
        install_earlier=lambda: wine.run(old, "/S"),
        install=install,
        uninstall=lambda: wine.run(folder / "uninstall.exe", "/S"),
        while_open=lambda: wine.run(old, "/S", status=2),
    )


def test_the_portable_zip(wine):
    with zipfile.ZipFile(PORTABLE) as archive:
        archive.extractall(stick := wine.drive / "USB stick på")
    assert_is_the_build(stick / PRODUCT, "windows")
    add_library(stick / PRODUCT, "site")
    before = contents(stick)
    with desktop(wine.env["DISPLAY"], "zip") as screen:
        check_use(installed_in(stick / PRODUCT, wine), screen, "site")
    assert contents(stick) == before


def test_every_dll_is_bundled_or_part_of_windows():
    binaries = [file for file in files_in(frozen("windows")) if file.suffix.lower() in BINARY_SUFFIXES]
    bundled = {file.name.lower() for file in binaries}
    needed = {dll for file in binaries for dll in imports_of(file) if not dll.startswith("api-ms-win-")}
    assert {"qt6core.dll", "vcruntime140.dll", "kernel32.dll"} <= needed
    assert needed - bundled - SYSTEM_DLLS == set()
    assert not [name for name in bundled if name in SYSTEM_DLLS or name.startswith(("icu", "ucrtbase", "api-ms-"))]


@pytest.mark.parametrize(("name", "subsystem"), [(PRODUCT, "Windows GUI"), (COMMAND, "Windows CUI")])
def test_each_program_has_its_subsystem_icon_and_version(name, subsystem):
    program = frozen("windows") / f"{name}.exe"
    assert subsystem in run(BINUTILS + "objdump", "-p", program)
    assert WINDOWS_ICON.read_bytes()[-500:] in program.read_bytes()
    assert f"ProductVersion\0{VERSION}".encode("utf-16-le") in program.read_bytes()


def test_signing(wine, earlier, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = ("-subj", "/CN=Test", "-addext", "extendedKeyUsage=codeSigning")
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", *subject, "-keyout", key, "-out", certificate)
    options = shlex.join(["-certs", str(certificate), "-key", str(key)])
    sign_binaries(options, earlier.program)
    make_msi(earlier, WINDOWS_ICON, msi := tmp_path / "signed.msi")
    make_setup(earlier, WINDOWS_ICON, setup := tmp_path / "signed-setup.exe", options)
    for installer in (msi, setup):
        sign(options, installer)
    wine.run(setup, "/S")
    folder = roaming(wine).parent / "Local" / "Programs" / PRODUCT
    for file in (msi, setup, folder / "uninstall.exe", folder / f"{COMMAND}.exe"):
        run("osslsigncode", "verify", "-CAfile", certificate, "-in", file)
    shutil.copytree(frozen("windows") / "_internal", folder / "_internal", dirs_exist_ok=True)
    assert VERSION in wine.run(folder / f"{COMMAND}.exe", "--version")
