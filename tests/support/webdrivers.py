"""Drives the system's own Firefox and WebKit, which Playwright cannot, by WebDriver's commands.

Firefox takes them through its built-in Marionette server, and WebKit through WebKitWebDriver.
"""

import json
import os
import signal
import socket
import subprocess
from base64 import b64decode
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
import requests
from PIL import ImageGrab

from tests.support.rooms import read_picture
from tests.support.server import wait_for
from tests.support.services import LOOPBACK, free_port, program

WINDOW = {"width": 1000, "height": 760}
PATIENCE_SECONDS = 120
# No updates, telemetry or lists are fetched, and no host but the test's own can be found.
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}
# Marionette's name for each command, and its address in WebDriver's HTTP protocol.
COMMANDS = {
    "Navigate": "url",
    "ExecuteScript": "execute/sync",
    "PerformActions": "actions",
    "SetWindowRect": "window/rect",
}


class Browser:
    """One window. `send(command, **arguments)` returns the command's value, and
    `screenshot()` the page's pixels.
    """

    def __init__(self, send, screenshot):
        self.send, self.screenshot = send, screenshot
        send("SetWindowRect", **WINDOW)

    def open(self, url):
        self.send("Navigate", url=url)

    def evaluate(self, expression, *arguments):
        return self.send("ExecuteScript", script=f"return {expression}", args=arguments)

    def box(self, selector):
        """Waits until something that matches is shown, and returns its left, top, width, height."""
        shown = """[...document.querySelectorAll(arguments[0])].map(e => e.getBoundingClientRect())
            .filter(box => box.width).map(box => [box.x, box.y, box.width, box.height])[0]"""
        return wait_for(lambda: self.evaluate(shown, selector), PATIENCE_SECONDS)

    def mouse(self, *steps):
        """Each step is a place to move to, "down" or "up"."""
        actions = [
            {"type": f"pointer{step.title()}", "button": 0}
            if isinstance(step, str)
            else {"type": "pointerMove", "x": round(step[0]), "y": round(step[1]), "duration": 0}
            for step in steps
        ]
        self.send("PerformActions", actions=[{"type": "pointer", "id": "m", "actions": actions}])

    def click(self, selector):
        left, top, width, height = self.box(selector)
        self.mouse((left + width / 2, top + height / 2), "down", "up")

    def type(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "k", "actions": actions}])


@contextmanager
def _running(folder, *command, pass_fds=(), **environment):
    """Runs a program with `folder` as its home, and at the end kills it with its children."""
    ours = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    ours |= {"HOME": str(folder), "DBUS_SESSION_BUS_ADDRESS": "disabled:", **environment}
    with (folder / "output.log").open("a") as log:
        process = subprocess.Popen(
            command, env=ours, stdout=log, stderr=log, start_new_session=True,
            pass_fds=pass_fds,
        )  # fmt: skip
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGTERM)  # on which Xvfb frees its display's number
        process.wait(PATIENCE_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _connect(port):
    def attempt():
        with suppress(ConnectionRefusedError):
            return socket.create_connection((LOOPBACK, port), PATIENCE_SECONDS)
        return None

    return wait_for(attempt, PATIENCE_SECONDS)


@contextmanager
def firefox(folder):
    port = free_port()
    preferences = QUIET_FIREFOX | {"marionette.port": port}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(v)});" for name, v in preferences.items()]
    (folder / "user.js").write_text("\n".join(lines))
    command = program("firefox-esr", "firefox-esr"), "--headless", "--marionette", "--profile"
    with (
        _running(folder, *command, folder, MOZ_REMOTE_SETTINGS_DEVTOOLS="1"),
        _connect(port) as connection,
        connection.makefile("rb") as replies,
    ):

        def receive():
            length = b"".join(iter(lambda: replies.read(1).strip(b":"), b""))
            return json.loads(replies.read(int(length)))

        def send(command, **arguments):
            message = json.dumps([0, 0, f"WebDriver:{command}", arguments])
            connection.sendall(f"{len(message)}:{message}".encode())
            _, _, error, result = receive()
            assert not error, error
            return result.get("value")

        def screenshot():
            return read_picture(b64decode(send("TakeScreenshot", full=False)))[..., :3]

        receive()  # its greeting
        send("NewSession")
        yield Browser(send, screenshot)


@contextmanager
def webkit(folder):
    driver, port = program("WebKitWebDriver", "webkit2gtk-driver"), free_port()
    browser = program("MiniBrowser", "webkit2gtk-driver", *Path("/usr/lib").glob("*/webkit2gtk-*"))
    with ExitStack() as stack:
        reading, writing = os.pipe()
        screen = program("Xvfb", "xvfb"), "-displayfd", str(writing), "-nolisten", "tcp"
        stack.enter_context(_running(folder, *screen, pass_fds=[writing]))
        os.close(writing)
        with os.fdopen(reading) as chosen:
            display = f":{int(chosen.readline())}"
        plain = {"WEBKIT_DISABLE_COMPOSITING_MODE": "1", "NO_AT_BRIDGE": "1"}
        stack.enter_context(_running(folder, driver, f"--port={port}", DISPLAY=display, **plain))
        _connect(port).close()
        http = stack.enter_context(requests.Session())
        http.trust_env = False

        def call(path, body):
            url = f"http://{LOOPBACK}:{port}/{path}"
            response = http.post(url, json=body, timeout=PATIENCE_SECONDS)
            assert response.ok, response.text
            return response.json()["value"]

        options = {"webkitgtk:browserOptions": {"binary": browser, "args": ["--automation"]}}
        session = call("session", {"capabilities": {"alwaysMatch": options}})["sessionId"]

        def send(command, **arguments):
            return call(f"session/{session}/{COMMANDS[command]}", arguments)

        def screenshot():
            """From the screen, below the toolbar, since the driver's own often never returns."""
            inner = send("ExecuteScript", script="return innerHeight", args=[])
            page = 0, WINDOW["height"] - inner, WINDOW["width"], WINDOW["height"]
            return np.array(ImageGrab.grab(page, xdisplay=display))

        yield Browser(send, screenshot)
