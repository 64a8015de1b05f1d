"""Using another process's window from outside, with the keyboard, on an X display."""

import subprocess
import time
from contextlib import contextmanager

import numpy as np
from bundling.layout import BUILD
from bundling.processes import run

SCREENSHOTS = BUILD / "screenshots"
WIDTH, HEIGHT = 1366, 768
BLINKING_CURSOR = 100  # pixels, at most


def wait_until(condition, what, seconds=180, pause=0.2):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)


def page_of(levels):
    """The part of the screen below the window's title, menus and tabs."""
    return levels.reshape(HEIGHT, WIDTH)[110:-20, 20:-20]


def is_drawn(page):
    """Smoothed text has many shades, and an empty window has few."""
    return np.count_nonzero(np.bincount(page.ravel())) > 30


@contextmanager
def started(command, env, cwd=None):
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(command, env=env, cwd=cwd, stdin=nowhere, stdout=nowhere, stderr=nowhere) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def desktop(display, name):
    """A window manager gives each new dialog the keyboard, as on a real desktop."""
    screen = Screen(display, name)
    with started(["openbox", "--sm-disable"], screen.env):
        wait_until(lambda: screen.ask("get_num_desktops"), "the window manager")
        yield screen


class Screen:
    def __init__(self, display, name):
        self.env = {"DISPLAY": display, "PATH": "/usr/bin:/bin", "HOME": "/nonexistent", "LC_ALL": "C.UTF-8"}
        self._name = name

    @contextmanager
    def showing(self, command, env, cwd=None):
        with started(command, env, cwd) as process:
            try:
                yield process
            except Exception:
                self.save("failure")
                raise

    def ask(self, *words):
        """Empty if there is no answer yet."""
        done = subprocess.run(["xdotool", *words], env=self.env, capture_output=True, encoding="utf-8", timeout=60)
        return done.stdout.strip()

    def press(self, *keys):
        run("xdotool", "key", "--delay", "50", *keys, env=self.env, seconds=60)

    def type(self, text):
        run("xdotool", "type", "--delay", "30", text, env=self.env, seconds=60)

    def close_dialog(self, key):
        dialog = self.ask("getactivewindow")
        self.press(key)
        wait_until(lambda: dialog not in self.ask("search", "--onlyvisible", "--name", ".").split(), "it to close")

    def wait_for_window(self, title):
        def has_keyboard():
            return title in self.ask("getactivewindow", "getwindowname")

        def ready():
            if not has_keyboard():  # Wine gives it to no window when a dialog closes
                self.ask("search", "--onlyvisible", "--name", title, "windowactivate", "%@")
                return False
            self.wait_until_still()
            return has_keyboard()

        wait_until(ready, f"the window {title!r}")

    def wait_for_new_page(self, before):
        def drawn():
            self.wait_until_still()
            now = self.page()
            return np.count_nonzero(now != before) > BLINKING_CURSOR and is_drawn(now)

        wait_until(drawn, "a page with something on it")

    def wait_until_still(self):
        def still():
            before = self.page()
            time.sleep(0.7)
            return np.count_nonzero(self.page() != before) <= BLINKING_CURSOR

        wait_until(still, "the window to stop changing")

    def page(self):
        command = ["import", "-silent", "-window", "root", "-depth", "8", "gray:-"]
        return page_of(np.frombuffer(subprocess.check_output(command, env=self.env, timeout=60), np.uint8))

    def save(self, step):
        SCREENSHOTS.mkdir(parents=True, exist_ok=True)
        run("import", "-silent", "-window", "root", SCREENSHOTS / f"{self._name}-{step}.png", env=self.env, seconds=60)
