from tests.bot.memory import GENERAL
from tests.core.items.test_deciding import ADVICE, QUESTION, as_read, thread
from unbraid.bot.contract.view import line
from unbraid.bot.store.item_records import StoredItem
from unbraid.bot.views.builder import PageBuilder
from unbraid.bot.views.items import ListedItem, QuotedItem
from unbraid.core.items import quote_item


def test_an_answer_in_doubt_is_a_number_of_replies_and_no_quote():
    messages = thread(QUESTION, "ann: it is the CSV one", ADVICE, "cat: or try the new exporter")
    by_id = {message.id: message for message in messages}
    record = as_read(messages, "answered")
    listed = ListedItem(GENERAL, StoredItem.of(record, by_id))
    quoted = QuotedItem(listed, quote_item(record, by_id), by_id)
    builder = PageBuilder(lambda _, message: message.id)
    assert builder.outcome(quoted, 100) == [line("↳ 2 replies")]
