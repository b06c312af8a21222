"""What the HTML report of a large made-up workspace costs, to write and to use in Chromium.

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
from tests.report.chats import item_for_each_conversation, messages_of, page_of
from unbraid.report.contents import build_report

PEOPLE = 2_000
SCREENS = 20
# The first channel has this share of the messages, and the others the rest between them.
CHANNELS, LARGEST = 16, 0.7
LINK = "https://made-up.slack.com/archives/C0123456789/p{:.0f}"


def made_up_words():
    chance = random.Random(0)
    for _ in range(20_000):
        yield "".join(chance.choices("eetaoinshrdlucmpé", k=chance.randint(3, 9)))


VOCABULARY = list(made_up_words())


def made_up_lines(size, seed):
    """Messages of 20 words on average, in conversations of 8. Words follow Zipf's law."""
    chance = random.Random(seed)
    shares = list(accumulate(1 / rank for rank in range(1, len(VOCABULARY) + 1)))
    for position in range(size):
        length = 1 + int(chance.expovariate(1 / 20))
        text = " ".join(chance.choices(VOCABULARY, cum_weights=shares, k=length))
        is_reply = position > 10 and chance.random() > 1 / 8
        parent = position - chance.randint(1, 10) if is_reply else None
        yield f"user{int(PEOPLE * chance.random() ** 3)}", text, parent


def made_up_channel(size, number):
    messages = messages_of(made_up_lines(size, number), gap=timedelta(minutes=5))
    placements = place_all(messages, {})
    return f"room{number}", messages, placements, item_for_each_conversation(messages, placements)


def write_page(size, file):
    small = int(size * (1 - LARGEST)) // (CHANNELS - 1)
    sizes = [size - small * (CHANNELS - 1)] + [small] * (CHANNELS - 1)
    channels = [made_up_channel(each, number) for number, each in enumerate(sizes)]
    start = time.process_time()
    page = page_of(*(build_report(*channel, link=made_up_link) for channel in channels))
    megabytes = file.write_bytes(page.encode()) / 1e6
    seconds = time.process_time() - start
    print(f"{size:,} messages in {CHANNELS} channels: {megabytes:.1f} MB in {seconds:.1f} s")


def made_up_link(message):
    return LINK.format(message.time.timestamp() * 1e6)


def scroll_screens(tab):
    for _ in range(SCREENS):
        tab.scroll("#channel", 500)


def use_page(file, profile):
    with launch(find_chromium(), profile) as tab:
        tab.call("Performance.enable", timeDomain="threadTicks")
        steps = {
            "open the page": lambda: tab.open(file.as_uri()),
            "open a question": lambda: tab.click("#desk-1 .title"),
            "search for the commonest word": lambda: tab.search(VOCABULARY[0]),
            "search for six words": lambda: tab.search(" ".join(VOCABULARY[5:2000:333])),
            "search for a phrase": lambda: tab.search(f'"{VOCABULARY[0]} {VOCABULARY[1]}"'),
            "search for stop words alone": lambda: tab.search("how do I"),
            "list the open questions": lambda: tab.search("is:open"),
            "clear the search": lambda: tab.press("Escape"),
            "open the largest channel": lambda: tab.click("#channels-0"),
            "go to a time": lambda: tab.click("#overview"),
            "open a conversation": lambda: tab.click("#channel [aria-selected=true] .name"),
            "go back": lambda: tab.go(-1),
            f"scroll {SCREENS} screens": lambda: scroll_screens(tab),
            "search it for the commonest word": lambda: tab.search(VOCABULARY[0]),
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
