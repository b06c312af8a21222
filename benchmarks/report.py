"""What a chat of 20,000 messages costs, from the file to the page in Chromium, and what a stream costs.

Usage: python -m benchmarks.report FOLDER, where FOLDER holds IRC logs (*.raw.txt). Every figure is CPU time.
"""

import json
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.report.browser import TWO_FRAMES, launch
from unbraid import Stream, read_chat
from unbraid.core.engine.engine import Engine
from unbraid.report.contents import build_report
from unbraid.report.html import render_html

SIZE = 20_000


@contextmanager
def timed(label, share=1):
    start = time.process_time()
    yield
    print(f"{label:40} {(time.process_time() - start) * 1000 / share:9.1f} ms")


def join_logs(folder, target):
    lines = []
    for log in sorted(folder.glob("*.raw.txt"), reverse=True):
        for each in read_chat(log).messages:
            fields = {
                "time": each.time.isoformat(),
                "author": each.author,
                "text": each.text,
                "system": each.system,
            }
            lines.append(json.dumps({"id": str(len(lines)), **fields}))
        if len(lines) >= SIZE:
            break
    target.write_text("\n".join(lines[:SIZE]))


def measure_page(page, profile):
    with launch("chromium", profile) as tab:
        tab.call("Performance.enable", timeDomain="threadTicks")
        steps = {
            "open": lambda: tab.open(page),
            "jump to the middle": lambda: tab.value(
                f"tangled.reveal({SIZE // 2}, 0); {TWO_FRAMES}"
            ),
            "scroll a screen": lambda: tab.value(f"tangled.element.scrollTop += 500; {TWO_FRAMES}"),
            "isolate": lambda: tab.value(
                f"tangled.choose(tangled.items[{SIZE // 2}]); {TWO_FRAMES}"
            ),
            "type a letter of a search": lambda: tab.press("/", "e"),
        }
        spent = 0
        for label, step in steps.items():
            step()
            metrics = {
                each["name"]: each["value"]
                for each in tab.call("Performance.getMetrics")["metrics"]
            }
            print(f"page: {label:34} {(metrics['TaskDuration'] - spent) * 1000:9.1f} ms")
            spent = metrics["TaskDuration"]


def main(scratch):
    join_logs(Path(sys.argv[1]), scratch / "chat.jsonl")
    with timed("read"):
        messages = read_chat(scratch / "chat.jsonl").messages
    engine = Engine.load()
    with timed(f"untangle {len(messages):,} messages"):
        placements = engine.untangle(messages)
    with timed("summarise and write the page"):
        size = (scratch / "chat.html").write_bytes(
            render_html(build_report("chat", messages, placements)).encode()
        )
    print(f"{'page: size':40} {size / 1e6:9.1f} MB")
    measure_page(scratch / "chat.html", scratch / "profile")

    stream, spoken = Stream(), [each for each in messages if not each.system]
    for start in (0, 2_000):
        with timed("Stream.extend, for each message", 1_970):
            stream.extend(spoken[start : start + 1_970])
        with timed(f"Stream.add after {start + 1_970:,} messages", 30):
            for each in spoken[start + 1_970 : start + 2_000]:
                stream.add(each)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        main(Path(folder))
