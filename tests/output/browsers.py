"""Headless Chromium and Firefox, each driven through its own protocol, with real key presses and clicks."""

import base64
import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import time

PATIENCE = 60
_QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
# Each key's code in Chromium's protocol, and its character in WebDriver's.
_KEYS = {
    "Tab": (9, "\ue004"),
    "Enter": (13, "\ue007"),
    "Escape": (27, "\ue00c"),
    "ArrowUp": (38, "\ue013"),
    "ArrowDown": (40, "\ue015"),
}


class Browser:
    """`evaluate` takes the body of an async function. The subclasses add what differs."""

    programs = ()

    @classmethod
    def program(cls):
        return next(filter(None, map(shutil.which, cls.programs)), None)

    def close(self):
        self.channel.close()
        self.process.terminate()
        self.process.wait(PATIENCE)


class Chromium(Browser):
    programs = ("chromium", "chromium-browser", "google-chrome", "chrome")
    flags = (
        "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update "
        "--disable-default-apps --disable-extensions --disable-sync --no-pings --no-proxy-server "
        "--remote-debugging-pipe"
    ).split()

    def __init__(self, profile):
        self.channel, theirs = socket.socketpair()
        self.channel.settimeout(PATIENCE)
        command = [self.program(), *self.flags, "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")  # Chromium's sandbox refuses to run as root.
        with theirs:
            # Chromium reads descriptor 3 and writes descriptor 4.
            shell = ["sh", "-c", 'exec "$@" about:blank 3<&0 4<&0 </dev/null', "sh"]
            self.process = subprocess.Popen([*shell, *command], **_QUIET | {"stdin": theirs})
        self._numbers, self._pending, self._session, self._events = itertools.count(1), b"", {}, []
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        self._call("Page.enable")
        self._call("Emulation.setFocusEmulationEnabled", enabled=True)

    def _receive(self):
        while b"\0" not in self._pending:
            self._pending += (received := self.channel.recv(1 << 20))
            assert received, "Chromium has quit"
        text, _, self._pending = self._pending.partition(b"\0")
        message = json.loads(text)
        self._events.append(message.get("method"))
        return message

    def _call(self, method, **params):
        number = next(self._numbers)
        self.channel.sendall(json.dumps({"id": number, "method": method, "params": params, **self._session}).encode())
        self.channel.sendall(b"\0")
        while (message := self._receive()).get("id") != number:
            pass
        assert "error" not in message, message
        return message["result"]

    def _load(self, method, **params):
        self._events.clear()
        self._call(method, **params)
        while "Page.loadEventFired" not in self._events:
            self._receive()

    def load(self, url):
        self._load("Page.navigate", url=url)

    def reload(self):
        self._load("Page.reload")

    def resize(self, width, height):
        self._call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def evaluate(self, body):
        expression = f"(async () => {{ {body} }})()"
        answer = self._call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer["result"]
        return answer["result"].get("value")

    def press(self, *keys):
        for key in keys:
            extra = {"windowsVirtualKeyCode": _KEYS[key][0]} if key in _KEYS else {"text": key}
            self._call("Input.dispatchKeyEvent", type="keyDown", key=key, **extra)
            self._call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def paste(self):
        self._call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])

    def drag(self, start, end):
        """With both points the same, a click."""
        moves = [("mouseMoved", end, 1)] * (start != end)
        for kind, (x, y), buttons in (("mousePressed", start, 1), *moves, ("mouseReleased", end, 0)):
            self._call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", buttons=buttons, clickCount=1)

    def screenshot(self):
        return base64.b64decode(self._call("Page.captureScreenshot")["data"])


class Firefox(Browser):
    programs = ("firefox-esr", "firefox")
    preferences = (
        ("marionette.port", 0),
        ("network.dns.disabled", True),
        ("network.proxy.type", 0),
        ("dom.ipc.processPrelaunch.enabled", False),
    )

    def __init__(self, profile):
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in self.preferences]
        (profile / "user.js").write_text("".join(lines))
        command = [self.program(), "--headless", "--marionette", "--no-remote", "--profile", profile]
        self.process = subprocess.Popen(command, env={**os.environ, "HOME": str(profile)}, **_QUIET)
        port, deadline = profile / "MarionetteActivePort", time.monotonic() + PATIENCE
        while not (port.exists() and port.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError("Firefox did not start")
            time.sleep(0.05)
        self.channel = socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE)
        self._reader, self._numbers = self.channel.makefile("rb"), itertools.count(1)
        self._receive()
        self._call("NewSession")

    def _receive(self):
        length = b""
        while (byte := self._reader.read(1)) != b":":
            assert byte, "Firefox has quit"
            length += byte
        return json.loads(self._reader.read(int(length)))

    def _call(self, command, **parameters):
        message = json.dumps([0, next(self._numbers), f"WebDriver:{command}", parameters]).encode()
        self.channel.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self._receive()
        assert not error, error["message"]
        return result.get("value")

    def _load(self, command, **parameters):
        """Firefox sometimes answers while the old document, or an empty one in between, is still there."""
        self.evaluate("document.documentElement.dataset.old = true")
        self._call(command, **parameters)
        deadline = time.monotonic() + PATIENCE
        is_new = "!document.documentElement.dataset.old && document.body?.childElementCount"
        while not self.evaluate(f'return Boolean(document.readyState === "complete" && {is_new})'):
            assert time.monotonic() < deadline, "the page did not load"

    def load(self, url):
        self._load("Navigate", url=url)

    def reload(self):
        self._load("Refresh")

    def resize(self, width, height):
        """Firefox keeps its window about 500 pixels wide at least."""
        self._call("SetWindowRect", width=width, height=height)

    def evaluate(self, body):
        return self._call("ExecuteScript", script=f"return (async () => {{ {body} }})()", args=[])

    def press(self, *keys):
        characters = [_KEYS[key][1] if key in _KEYS else key for key in keys]
        actions = [{"type": kind, "value": each} for each in characters for kind in ("keyDown", "keyUp")]
        self._call("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def paste(self):
        chord = ("\ue03d" if sys.platform == "darwin" else "\ue009", "v")
        actions = [{"type": kind, "value": each} for kind in ("keyDown", "keyUp") for each in chord]
        self._call("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def drag(self, start, end):
        first, last = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in (start, end))
        actions = [first, {"type": "pointerDown", "button": 0}, last, {"type": "pointerUp", "button": 0}]
        self._call("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def screenshot(self):
        return base64.b64decode(self._call("TakeScreenshot", full=False))
