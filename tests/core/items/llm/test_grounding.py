import pytest

from tests.core.items.chats import chat
from unbraid.core.items.llm.grounding import unsupported

MESSAGES = chat(
    "ana: The build fails on Node 22.11.0 with a stale cache, see https://ci.example.org/runs/81",
    "bo: Run `rm -rf /tmp/build` and then pnpm install --force. キャッシュが原因です",
).messages


@pytest.mark.parametrize(
    "written",
    [
        "ana's build fails on Node 22.11.0. "
        "bo suggests `rm -rf /tmp/build`, then pnpm install --force.",
        'The build has a "stale cache" (https://ci.example.org/runs/81).',
        "Node 22.11.0のキャッシュが原因です。",
    ],
)
def test_a_faithful_account_passes(written):
    assert unsupported(written, MESSAGES) is None


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ("The build fails on Node 22.11.", "version"),
        ("The build fails on Node 22.12.0.", "version"),
        ("Node 23でキャッシュが原因です", "version"),
        ("Fix the build with `rm -rf /`.", "command"),
        ("Fix the build cache with pnpm prune.", "command"),
        ("Fix the build with pnpm install --offline.", "version"),
        ("The build cache: https://ci.example.org/runs/8", "link"),
        ("The build cache is explained at docs.example.com", "name"),
        ("@everyone the build cache fails", "name"),
        ('bo said "the build is hopeless"', "quotation"),
        ("The build cache \x1b[2J fails", "control"),
        ("A recipe for lemon cake with almonds.", "in common"),
    ],
)
def test_an_invention_is_named(written, fault):
    assert fault in unsupported(written, MESSAGES)
