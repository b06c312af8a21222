"""The page's search, as people really type."""

from tests.report.chats import report_of

LINES = [
    ("ana", "I don’t like the Café upstairs", None),
    ("bo", "@ana try the cafeteria, or don't", 0),
    ("cy", "a banana for the deploy  key", None),
    ("dee", "the key to a good deploy is sleep", None),
    ("Zoë", "ＡＰＩのデプロイがｴﾗｰになります", None),
    ("eli", "Die Straße ist gesperrt (c++)", None),
]
# A query, the lines that it finds from the best to the worst, and what is marked in them.
SEARCHES = [
    ("dont", [1, 0], ["don't", "don’t"]),
    ("cafe", [0, 1], ["Café", "cafe"]),
    ("ＣＡＦＥ", [0, 1], ["Café", "cafe"]),
    ("ana", [1, 0, 2], ["ana", "ana", "ana"]),
    ("@ana", [0, 1], ["ana", "ana"]),
    ("＠zoe", [4], ["Zoë"]),
    ("deploy key", [2, 3], ["deploy", "key", "key", "deploy"]),
    ('"deploy key"', [2], ["deploy  key"]),
    ("“deploy k", [2], ["deploy  k"]),
    ("api　エラー", [4], ["ＡＰＩ", "ｴﾗｰ"]),
    ("でぷろい", [4], ["デプロイ"]),
    ("てふろい", [], []),
    ("strasse (c++", [5], ["Straße", "(c++"]),
]


def test_search_finds_the_obvious_hits_and_puts_the_best_first(show):
    page = show(report_of(LINES))
    for query, found, marks in SEARCHES:
        page.search(query)
        assert page.texts("#channel .text") == [LINES[line][1] for line in found], query
        assert page.texts("#channel mark") == marks, query


def test_hits_narrow_the_digest_and_can_be_listed_by_time(show):
    page = show(report_of(LINES))
    page.press("/", *"dont")
    assert page.texts("#digest .title") == [LINES[0][1]]
    page.click("#order")
    assert page.texts("#channel .name") == ["ana", "bo"]


def test_enter_and_escape_only_end_a_composition(show):
    page = show(report_of(LINES))
    page.press("/", *"api ")
    page.call("Input.imeSetComposition", text="でぷ", selectionStart=2, selectionEnd=2)
    for key in ("Enter", "Escape"):
        page.call("Input.dispatchKeyEvent", type="rawKeyDown", key=key)
    page.call("Input.insertText", text="デプロイ")
    assert page.value("document.activeElement.value") == "api デプロイ"

    page.press("Enter", "Enter")
    assert page.texts("#untangled-name") == ["One conversation"]
    page.press("Escape", "Escape")
    assert len(page.texts("#channel .text")) == len(LINES)
