"""One HTML file that works offline.

The chat travels in it as JSON, which the page's script only ever sets as text. The page's content
policy lets that script and its styles run, and nothing else load.
"""

from base64 import b64encode
from collections.abc import Callable
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from unbraid.report.page_data import page_data
from unbraid.report.workspace import Workspace

_PAGE = files("unbraid.report") / "page"
# Joined in this order. The scripts share one scope, and `main` starts the page.
_STYLES = (
    *("theme", "layout", "messages", "digest", "timeline", "people", "desk", "channels"),
    *("wide", "phone", "print"),
)
_SCRIPTS = (
    *("dom", "workspace", "times", "words", "query", "search", "state", "list", "keys", "text"),
    *("digest", "messages", "arcs", "overview", "lanes", "graph", "people"),
    *("queue", "stats", "chart", "channels", "print"),
    *("contents", "header", "render", "actions", "main"),
)


def render_html(workspace: Workspace, advance: Callable[[int], None] = lambda _: None) -> str:
    """The whole page. `advance` is told how many more messages are done."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, keep_trailing_newline=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    style = "\n".join(_read(f"styles/{name}.css") for name in _STYLES)
    script = "\n".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    )
    return environment.from_string(_read("page.html")).render(
        data=page_data(workspace, advance), style=style, script=script, policy=policy
    )


def _read(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    digest = sha256(source.encode()).digest()
    return f"'sha256-{b64encode(digest).decode()}'"
