import pytest

from unbraid.adapters.content.threads import SOLVED, thread_marks


@pytest.mark.parametrize(
    "title",
    [
        "[SOLVED] Why does my mug crack?",
        "(resolved) mug cracks",
        "Mug cracks [Fixed]",
        "Solved: mug cracks",
        "SOLVED mug cracks",
        "mug cracks - solved",
        "Why does my mug crack? SOLVED",
        "✅ - upload limit",
        "[✔️] upload limit",
        "upload limit ✅",
        "[Gelöst] Tasse reißt",
        "【解決済】カップが割れる",
        "[✅ Solved] upload limit",
    ],
)
def test_a_title_that_sets_the_word_apart_is_solved(title):
    assert thread_marks(title) == (SOLVED,)


@pytest.mark.parametrize(
    "title",
    [
        "fixed width",
        "Fixed-width fonts look wrong",
        "[Fixed width] table overflows",
        "FIXED width",
        "[Not solved] mug cracks",
        "[Unsolved] mug cracks",
        "Is this solved?",
        "How is this done",
        "DNS name not resolved",
        "Why does ✅ not render?",
        "The bot does not react with ✅",
        "❓ - upload limit",
        "【未解決】カップが割れる",
        "Error in done()",
        "",
    ],
)
def test_a_title_that_only_holds_such_a_word_is_not(title):
    assert thread_marks(title) == ()


def test_a_tag_needs_only_the_word_or_a_tick():
    for tag in ("✅", "Done", "☑️ Fertig", "Answered by staff", "解決済み"):
        assert thread_marks("a title", ["Bug", tag]) == (SOLVED,)
    for tag in ("Not done", "Unresolved", "To be fixed", "Duplicate", "✅ Not solved"):
        assert thread_marks("a title", [tag]) == ()
