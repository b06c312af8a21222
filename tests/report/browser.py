"""Headless Chromium, driven by its DevTools protocol over two pipes, so that no port is opened."""

import base64
import json
import os
import shlex
import shutil
import subprocess
import time
from contextlib import contextmanager

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
ON_A_MAC = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
KEY_CODES = {"Tab": 9, "ArrowDown": 40}  # The browser's own controls go by these.
PATIENCE = 60  # seconds


class Browser:
    """One tab. `events` holds what the page has reported."""

    def __init__(self, commands, answers):
        self._commands, self._answers = commands, answers
        self._buffer, self._calls = b"", 0
        self._session = {}
        self.events = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self._commands.write(json.dumps(request).encode() + b"\0")
        self._commands.flush()
        while (answer := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._buffer:
            chunk = self._answers.read(1 << 16)
            assert chunk, "Chromium has exited"
            self._buffer += chunk
        line, _, self._buffer = self._buffer.partition(b"\0")
        answer = json.loads(line)
        if "method" in answer:
            self.events.append(answer)
        return answer

    def open(self, url, *, width=1440, height=900, scheme="light"):
        """Load a page afresh, even if only its fragment differs from that of the last."""
        self._load("Page.navigate", url="about:blank")
        self.resize(width, height)
        theme = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[theme])
        self._load("Page.navigate", url=url)
        self.value(TWO_FRAMES)

    def reload(self):
        self._load("Page.reload")
        self.value(TWO_FRAMES)

    def _load(self, method, **params):
        loads = len(self.seen("Page.loadEventFired"))
        self.call(method, **params)
        while len(self.seen("Page.loadEventFired")) == loads:
            self._receive()

    def resize(self, width, height, scale=1):
        metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def go(self, steps):
        """The browser's own Back (-1) or Forward (1)."""
        arrived = "new Promise(done => addEventListener('popstate', done, {once: true}))"
        self.value(f"history.go({steps}); {arrived}.then(() => {TWO_FRAMES})")

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def faults(self):
        """Uncaught exceptions, and what the page's content policy blocked."""
        errors = [log for log in self.seen("Log.entryAdded") if log["entry"]["level"] == "error"]
        return self.seen("Runtime.exceptionThrown") + errors

    def value(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_until(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not self.value(f"{TWO_FRAMES}.then(() => {expression})"):
            assert time.monotonic() < deadline, expression

    def of_each(self, selector, expression):
        """An expression's value for each `element` that matches and is laid out."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        laid_out = f"{found}.filter(element => element.getClientRects().length)"
        return self.value(f"{laid_out}.map(element => {expression})")

    def texts(self, selector):
        return self.of_each(selector, "element.textContent")

    def boxes(self, selector):
        return self.of_each(selector, "element.getBoundingClientRect().toJSON()")

    def click(self, selector, *, across=0.5):
        """Click the first match, that share of the way across it."""
        box = self.boxes(selector)[0]
        point = {"x": box["x"] + box["width"] * across, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
        self.value(TWO_FRAMES)

    def focus(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")

    def scroll(self, selector, pixels):
        element = f"document.querySelector({json.dumps(selector)})"
        self.value(f"{element}.scrollTop += {pixels}; {TWO_FRAMES}")

    def press(self, *keys):
        for key in keys:
            text = "\r" if key == "Enter" else key
            typed = {"text": text} if len(text) == 1 else {}
            code = {"windowsVirtualKeyCode": KEY_CODES[key]} if key in KEY_CODES else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **typed, **code)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, **code)
        self.value(TWO_FRAMES)

    def search(self, query):
        """Replace what is in the search box."""
        self.focus("#search")
        self.value("document.activeElement.select()")
        self.call("Input.insertText", text=query)
        self.value(TWO_FRAMES)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def pdf(self):
        return base64.b64decode(self.call("Page.printToPDF")["data"])


def find_chromium():
    return next(filter(None, map(shutil.which, (*NAMES, ON_A_MAC))), None)


@contextmanager
def launch(chromium, profile):
    """Chromium reads commands from descriptor 3 and answers on 4."""
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = shlex.join([chromium, *FLAGS, *as_root, f"--user-data-dir={profile}"])
    script = f"exec {command} 3<&0 4>&1 </dev/null >/dev/null 2>&1"
    with subprocess.Popen(
        ["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        try:
            yield Browser(process.stdin, process.stdout)
        finally:
            process.terminate()
