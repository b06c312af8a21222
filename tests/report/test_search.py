"""The page's search, as people really type."""

from dataclasses import replace

from tests.made_up import place_all
from tests.report.chats import INVOICE, KEY, LOGS, RELEASE, messages_of, report_of, small_report
from unbraid.core.search import SearchQuery
from unbraid.report.contents import build_report

LINES = [
    ("ana", "I don’t like the Café upstairs", None),
    ("bo", "@ana try the cafeteria, or don't", 0),
    ("cy", "a banana for the deploy  key", None),
    ("dee", "the key to a good deploy is sleep", None),
    ("Zoë", "ＡＰＩのデプロイがｴﾗｰになります", None),
    ("eli", "Die Straße ist gesperrt (c++)", None),
    ("fay", "Is there a swagger file for the webhook retries?", None),
    ("gus", "Postgrest calls getUserById in v2.14.3", None),
    ("hal", "We moved to postgres after all the other webhooks failed us", None),
]
# A query, the lines that it finds from the best to the worst, and what is marked in them.
SEARCHES = [
    ("don't", [0, 1], ["don’t", "don't"]),
    ("cafe", [0], ["Café"]),
    ("ＣＡＦＥ", [0], ["Café"]),
    ("cafet", [1], ["cafeteria"]),
    ("from:ana", [0], []),
    ("from:＠zoe", [4], []),
    ("deploy key", [2, 3], ["deploy", "key", "key", "deploy"]),
    ('"deploy key"', [2], ["deploy", "key"]),
    ("“deploy key”", [2], ["deploy", "key"]),
    ("api　エラー", [4], ["ＡＰＩ", "ｴﾗｰ"]),
    ("デプロイでエラーが出るのはなぜですか？", [4], ["デプロイ", "ｴﾗｰ"]),
    ("てふろい", [], []),
    ("strasse (c++", [5], ["Straße", "c++"]),
    ("swagger,", [6], ["swagger"]),
    ("webhook", [6, 8], ["webhook", "webhooks"]),
    ("webhooks", [8, 6], ["webhooks", "webhook"]),
    ("retry ", [6], ["retries"]),
    ("bananas", [2], ["banana"]),
    ("postgres", [8], ["postgres"]),
    ("user 2.14.3", [7], ["getUserById", "v2.14.3"]),
    ("constructor __proto__", [], []),
]
QUERIES = [
    "How can I see which scopes my token has?",
    "getUserById HTTPConnectionPool user_id os.path std::vec c++ v2.14.3 10.0.0.1",
    "L’été, Büro & STRASSE don’t Ёлка מדפסת",
    "ＡＰＩのデプロイがｴﾗｰになります 앱이 打印机 鍵",
    'is:Open from:@Zoë from:"Ana Lee" “deploy  key” is:answered',
    "the who?",
]


def test_search_finds_the_obvious_hits_and_puts_the_best_first(show):
    page = show(report_of(LINES))
    for query, found, marks in SEARCHES:
        page.search(query)
        assert page.texts("#channel .text") == [LINES[line][1] for line in found], query
        assert page.texts("#channel mark") == marks, query


def test_the_page_takes_a_query_apart_as_the_bot_does(show):
    page = show(small_report())
    for typed in QUERIES:
        query = SearchQuery.parse(typed)
        parsed = page.value(f"parseQuery({typed!r})")
        assert set(parsed["words"]) == set(query.words), typed
        for part in ("phrases", "authors", "statuses"):
            assert tuple(parsed[part]) == getattr(query, part), typed


def test_a_question_is_found_by_its_words_and_its_answers_together(show):
    lines = [
        ("ana", "Is there a way to check what a token may do?", None),
        ("bo", "GET /oauth/info lists its scopes", 0),
        ("cy", "My token expired", None),
        ("dee", "Which scopes exist?", None),
    ]
    page = show(report_of(lines))
    page.search("How can I see which scopes my token has?")
    assert page.texts("#digest .title")[0] == lines[0][1]
    assert page.texts("#digest .quote .text")[0] == lines[1][1]
    page.search("zebra crossing")
    assert page.texts("#digest .empty") == ["Nothing was found."]


def test_a_hit_inside_a_long_item_shows_the_reply_to_that_question(show):
    lines = [
        ("ana", "How do I export my invoices?", None),
        ("bo", "Open Billing and press Download", 0),
        ("cy", "And can I change the currency there?", 1),
        ("bo", "That is under Preferences", 2),
        ("dee", "What about refunds?", 3),
    ]
    page = show(report_of(lines))
    quoted = {"invoices": [1], "currency": [2, 3], "preferences": [2, 3], "refunds": [4]}
    for query, numbers in quoted.items():
        page.search(query)
        assert page.texts("#digest .quote .text") == [lines[number][1] for number in numbers]


def test_a_filter_alone_lists_what_passes_it_and_a_wrong_one_is_explained(show):
    page = show(small_report())
    for query, titles in [
        ("is:open", [LOGS, INVOICE]),
        ("is:solved deploy", [KEY]),
        ("is:open deploy", []),
        ("since:2024-03-25T09:06", [RELEASE]),
        ("before:2024-03-25", []),
    ]:
        page.search(query)
        assert page.texts("#digest .title") == titles, query
    for query, advice in [("is:done", "solved, a"), ("in:x", ": help"), ("since:May", "a day")]:
        page.search(query)
        assert advice in page.texts("#digest .empty")[0]


def test_repeated_alerts_are_one_hit_and_a_forum_post_is_found_by_its_masked_title(show):
    alerts = [("ci", f"Disk is {number}% full on host 7", None) for number in range(60, 99)]
    *others, post = messages_of([*alerts, ("ana", "See the title", None)])
    messages = [*others, replace(post, title="Disk fills up, with password=hunter2swordfish")]
    page = show(build_report("ops", messages, place_all(messages, {}), []))
    page.search("disk")
    assert len(page.texts("#digest .item")) == 2
    assert "And 38 like it" in page.texts("#digest .byline")
    assert "swordfish" not in page.value("document.documentElement.outerHTML")


def test_a_program_has_a_few_hits_however_it_words_its_alerts(show):
    lines = [("ci", f"Disk is full on host{letter}", None) for letter in "abcdefg"]
    messages = [replace(message, bot=True) for message in messages_of(lines)]
    page = show(build_report("ops", messages, place_all(messages, {}), []))
    for query, hits in (("disk", 3), ("disk from:ci", 7)):
        page.search(query)
        assert len(page.texts("#digest .item")) == hits


def test_hits_narrow_the_digest_and_can_be_listed_by_time(show):
    page = show(report_of(LINES))
    page.press("/", *"webhooks")
    assert page.texts("#digest .title") == [LINES[8][1], LINES[6][1]]
    page.click("#order")
    assert page.texts("#channel .name") == ["fay", "hal"]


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
    assert page.texts("#channel .text")[0] == LINES[0][1]
