"""Take the README's picture: the report of a made-up workspace, as Unbraid reads it.

Usage: python -m scripts.report_picture
"""

import tempfile
from pathlib import Path

import unbraid
from tests.report.browser import find_chromium, launch
from unbraid.core.items.ordering import in_channel_order
from unbraid.report.contents import build_report
from unbraid.report.html import render_html
from unbraid.report.workspace import Workspace
from unbraid.trainer.reader.scripts import read_script

ROOT = Path(__file__).parent.parent
CHANNELS = {
    "backend": "team-backend-orders",
    "data": "team-data-platform",
    "design": "team-design-studio",
    "launch": "team-marketing-launch",
    "on-call": "team-sre-oncall",
    "people": "team-people-ops",
    "support": "team-support-desk",
}


def main():
    """Write docs/report.png."""
    reports = []
    for name, script in CHANNELS.items():
        messages = read_script(ROOT / "training" / "made-up" / f"{script}.txt").messages
        conversations = unbraid.untangle(messages)
        items = unbraid.find_items(conversations)
        reports.append(build_report(name, *in_channel_order(conversations), items))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page = Path(folder, "report.html")
        page.write_text(render_html(Workspace("Made-up workspace", reports)), encoding="utf-8")
        with launch(find_chromium(), Path(folder, "profile")) as tab:
            tab.open(page.as_uri())
            tab.screenshot(ROOT / "docs" / "report.png")


if __name__ == "__main__":
    main()
