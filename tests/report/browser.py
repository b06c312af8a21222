"""Headless Chromium, driven by its DevTools protocol over a pair of pipes, so that no port is opened."""

import base64
import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

FLAGS = (
    "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage"
)
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    """One tab. `events` holds what the page has reported since it was opened."""

    def __init__(self, commands: BinaryIO, answers: BinaryIO) -> None:
        self._commands, self._answers = commands, answers
        self._buffer, self._calls = b"", 0
        self._session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self._commands.write(json.dumps(request).encode() + b"\0")
        self._commands.flush()
        while (answer := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self) -> dict[str, Any]:
        while b"\0" not in self._buffer:
            chunk = self._answers.read(1 << 16)
            assert chunk, "Chromium has exited"
            self._buffer += chunk
        line, _, self._buffer = self._buffer.partition(b"\0")
        answer = json.loads(line)
        if "method" in answer:
            self.events.append(answer)
        return answer

    def open(
        self, page: Path, *, width: int = 1440, height: int = 900, scheme: str = "light"
    ) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.call(
            "Emulation.setEmulatedMedia",
            features=[{"name": "prefers-color-scheme", "value": scheme}],
        )
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self.seen("Page.loadEventFired"):
            self._receive()
        self.value(TWO_FRAMES)

    def seen(self, method: str) -> list[dict[str, Any]]:
        return [event["params"] for event in self.events if event["method"] == method]

    def faults(self) -> list[dict[str, Any]]:
        """Uncaught exceptions, and what the page's content policy blocked."""
        errors = [each for each in self.seen("Log.entryAdded") if each["entry"]["level"] == "error"]
        return self.seen("Runtime.exceptionThrown") + errors

    def value(self, expression: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        """The text of each element that is laid out."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(
            f"{found}.filter(each => each.getClientRects().length).map(each => each.textContent)"
        )

    def click(self, selector: str) -> None:
        box = self.value(
            f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()"
        )
        at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **at)
        self.value(TWO_FRAMES)

    def press(self, *keys: str) -> None:
        for key in keys:
            typed = {"text": key} if len(key) == 1 else {"text": "\r"} if key == "Enter" else {}
            code = {"windowsVirtualKeyCode": 9} if key == "Tab" else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **typed, **code)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, **code)
        self.value(TWO_FRAMES)

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


@contextmanager
def launch(chromium: str, profile: Path) -> Iterator[Browser]:
    """Chromium reads commands from descriptor 3 and answers on 4."""
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = shlex.join([chromium, *FLAGS.split(), *as_root, f"--user-data-dir={profile}"])
    script = f"exec {command} 3<&0 4>&1 </dev/null >/dev/null 2>&1"
    with subprocess.Popen(
        ["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        try:
            yield Browser(process.stdin, process.stdout)
        finally:
            process.terminate()
