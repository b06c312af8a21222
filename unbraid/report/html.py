"""One HTML file that works offline.

The chat travels in it as JSON, which the page's script only ever sets as text. The page's content
policy lets that script and its styles run, and nothing else load.
"""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from unbraid.core.words import duration
from unbraid.report.contents import Report
from unbraid.report.desk import build_desk
from unbraid.report.digest import OPEN_QUESTIONS
from unbraid.report.page_data import page_data
from unbraid.report.wording import one_line

_PAGE = files("unbraid.report") / "page"
# Joined in this order. The scripts share one scope, and `main` starts the page.
_STYLES = ("theme", "layout", "messages", "digest", "timeline", "people", "desk", "phone", "print")
_SCRIPTS = (
    *("dom", "chat", "times", "search", "state", "list", "keys", "text"),
    *("digest", "messages", "arcs", "overview", "lanes", "graph", "people", "print"),
    *("contents", "render", "actions", "desk", "main"),
)


def render_html(report: Report) -> str:
    """The whole page."""
    environment = Environment(
        loader=FunctionLoader(_read),
        autoescape=True,
        undefined=StrictUndefined,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    style = "\n".join(_read(f"styles/{name}.css") for name in _STYLES)
    script = "\n".join(_read(f"scripts/{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    )
    spoken = [message for message in report.messages if not message.system]
    questions = report.digest.get(OPEN_QUESTIONS, ())
    return environment.get_template("page.html").render(
        name=one_line(report.name),
        period=report.period(),
        messages=len(spoken),
        people=len({message.author for message in spoken if not message.bot}),
        conversations=len(report.listed),
        questions=sum(not question.doubtful for question in questions),
        desk=build_desk(report),
        duration=duration,
        data=page_data(report),
        style=style,
        script=script,
        policy=policy,
    )


def _read(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    digest = sha256(source.encode()).digest()
    return f"'sha256-{b64encode(digest).decode()}'"
