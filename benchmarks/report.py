"""What the HTML report of a long made-up chat costs, to write and to use in Chromium.

Usage: python -m benchmarks.report [MESSAGES]

The grouping and the items are made up too, so no model runs. Every figure is CPU time: Python's
for writing the page, and that of the page's main thread for the rest.
"""

import random
import sys
import tempfile
import time
from datetime import timedelta
from itertools import accumulate
from pathlib import Path

from tests.made_up import place_all
from tests.report.browser import find_chromium, launch
from tests.report.chats import item_for_each_conversation, messages_of
from unbraid.report.contents import build_report
from unbraid.report.html import render_html

PEOPLE = 2_000
SCREENS = 20


def made_up_lines(size):
    """Messages of 20 words on average, in conversations of 8. Words follow Zipf's law."""
    chance = random.Random(0)
    vocabulary = []
    for _ in range(20_000):
        length = chance.randint(2, 9)
        vocabulary.append("".join(chance.choices("eetaoinshrdlucmpé", k=length)))
    shares = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    for position in range(size):
        length = 1 + int(chance.expovariate(1 / 20))
        text = " ".join(chance.choices(vocabulary, cum_weights=shares, k=length))
        is_reply = position > 10 and chance.random() > 1 / 8
        parent = position - chance.randint(1, 10) if is_reply else None
        yield f"user{int(PEOPLE * chance.random() ** 3)}", text, parent


def write_page(size, file):
    messages = messages_of(made_up_lines(size), gap=timedelta(minutes=5))
    placements = place_all(messages, {})
    items = item_for_each_conversation(messages, placements)
    start = time.process_time()
    page = render_html(build_report("made-up", messages, placements, items))
    megabytes = file.write_bytes(page.encode()) / 1e6
    seconds = time.process_time() - start
    print(f"{size:,} messages, {len(items):,} items: {megabytes:.1f} MB written in {seconds:.1f} s")


def scroll_screens(tab):
    for _ in range(SCREENS):
        tab.scroll("#channel", 500)


def focus_search(tab):
    tab.focus("#search")
    tab.wait_until("chat.messages.at(-1).folded !== null")


def use_page(file, profile):
    with launch(find_chromium(), profile) as tab:
        tab.call("Performance.enable", timeDomain="threadTicks")
        steps = {
            "open the page": lambda: tab.open(file.as_uri()),
            "go to a time": lambda: tab.click("#overview"),
            "open a conversation": lambda: tab.click("#channel [aria-selected=true] .name"),
            "go back": lambda: tab.go(-1),
            f"scroll {SCREENS} screens": lambda: scroll_screens(tab),
            "prepare to search, in the background": lambda: focus_search(tab),
            "search for a letter": lambda: tab.search("e"),
            "search for two words": lambda: tab.search("sea tin"),
            "clear the search": lambda: tab.press("Escape"),
            "rank the people": lambda: tab.click("main [data-view=people]"),
        }
        spent_before = 0
        for label, step in steps.items():
            step()
            metrics = tab.call("Performance.getMetrics")["metrics"]
            [spent] = [metric["value"] for metric in metrics if metric["name"] == "TaskDuration"]
            print(f"{label:40} {(spent - spent_before) * 1000:7.0f} ms")
            spent_before = spent
        if tab.faults():
            sys.exit(f"The page failed: {tab.faults()}")


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        file = Path(folder, "report.html")
        write_page(size, file)
        use_page(file, Path(folder, "profile"))


if __name__ == "__main__":
    main()
