"""Score the HTML report's own search, in Chromium, on the labelled items' queries.

    python -m benchmarks.report_search LABELLED/SET... [--encoder static] [--pages FOLDER]

A set's chats make one page. Each query is typed into its search box, and the rows that it then
shows are scored. A hit is right if its message, or its item's opening, is a labelled opening or
outcome. `--pages` keeps the pages.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import unbraid
from tests.report.browser import find_chromium, launch
from unbraid.core.items.ordering import in_channel_order
from unbraid.report.contents import build_report
from unbraid.report.html import render_html
from unbraid.report.workspace import Workspace
from unbraid.trainer.reader.labels import find_item_files

FIRST_HITS = """[...document.querySelectorAll("#digest .item")].slice(0, 5).map((row) => {
  const { message, item } = shown.digest[row.dataset.index];
  return [message.channel.name, message.id, item?.message.id];
})"""


def write_page(folder, encoder, page):
    reports = []
    for file in find_item_files([folder]):
        conversations = unbraid.untangle(unbraid.read_chat(file).messages, encoder=encoder)
        items = unbraid.find_items(conversations, encoder=encoder)
        reports.append(build_report(file.stem, *in_channel_order(conversations), items))
    page.write_text(render_html(Workspace(folder.name, reports)), encoding="utf-8")


def queries_of(folder):
    """Each query, with its chat and its labelled messages."""
    for file in find_item_files([folder]):
        for label in map(json.loads, file.with_suffix(".items").read_text().splitlines()):
            if label.get("query"):
                yield label["query"], file.stem, {*label["opening"], *label["outcome"]}


def score(tab, folder):
    counts = Counter()
    for query, chat, labelled in queries_of(folder):
        tab.search(query)
        hits = tab.value(FIRST_HITS)
        right = [channel == chat and not labelled.isdisjoint(ids) for channel, *ids in hits]
        counts.update(queries=1, top1=any(right[:1]), top5=any(right))
    return counts


def describe(counts):
    queries = max(1, counts["queries"])
    top1, top5 = counts["top1"] / queries, counts["top5"] / queries
    return f"{queries} queries, top1 {top1:.1%}, top5 {top5:.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--encoder", default="static")
    parser.add_argument("--pages", type=Path)
    options = parser.parse_args()
    total = Counter()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        launch(find_chromium(), Path(scratch, "profile")) as tab,
    ):
        for folder in options.sets:
            page = Path(options.pages or scratch, f"{folder.name}.html").absolute()
            write_page(folder, options.encoder, page)
            tab.open(page.as_uri())
            counts = score(tab, folder)
            print(f"{folder.name}: {describe(counts)}", flush=True)
            total += counts
        if tab.faults():
            sys.exit(f"The page failed: {tab.faults()}")
    print(f"all: {describe(total)}")


if __name__ == "__main__":
    main()
