"""Take every channel of a folder's exports through to HTML, and check that no id is lost.

Usage: python benchmarks/exports.py FOLDER
"""

import json
import re
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

from unbraid import read_chat
from unbraid.core.engine.engine import Engine
from unbraid.report.contents import build_report
from unbraid.report.html import render_html
from unbraid.report.workspace import Workspace


def raw_ids(folder):
    """The id of each record, by export and channel, found without the readers."""
    ids = defaultdict(list)
    for file in sorted(folder.rglob("*.json")):
        content = json.loads(file.read_bytes())
        if "guild" in content:
            ids[file, None] += [each["id"] for each in content["messages"]]
        elif file.name[:4].isdigit():
            ids[file.parent.parent, file.parent.name] += [each["ts"] for each in content]
        elif file.name == "channels.json":
            for each in content:
                ids.setdefault((file.parent, each["name"]), [])
    for file in sorted(folder.rglob("*.zip")):
        with zipfile.ZipFile(file) as archive:
            for name in archive.namelist():
                if day := re.fullmatch(r"(.+)/[\d-]+\.json", name):
                    ids[file, day[1]] += [each["ts"] for each in json.loads(archive.read(name))]
    return ids


def main():
    engine, wrong = Engine.load(), 0
    for (export, channel), ids in raw_ids(Path(sys.argv[1])).items():
        chat = read_chat(export, channel=channel)
        report = build_report(chat.name, chat.messages, engine.untangle(chat.messages), [])
        page = render_html(Workspace(chat.name, [report]))
        data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
        shown = sorted(data["channels"][0]["messages"]["id"])
        wrong += shown != sorted(set(ids))
        print(
            f"{export.name:20} {chat.name:20} {len(ids):5} records "
            f"{len(set(ids)):5} ids {len(shown):5} in the page"
        )
    sys.exit(f"{wrong} channels differ" if wrong else 0)


if __name__ == "__main__":
    main()
