"""The part of a message that a query is about."""

from unbraid.core.items.excerpts import excerpt, quote
from unbraid.core.items.parsing import Sentence, parse
from unbraid.core.message import Message
from unbraid.core.search.query import SearchQuery


def snippet(message: Message, query: SearchQuery, limit: int) -> str:
    """The sentences with most of the query's words, or else its main point. Secrets are masked."""
    if not query.words_in(message.text):
        return excerpt(message, limit).text

    def worth(sentence: Sentence) -> float:
        return len(query.words_in(message.text[sentence.start : sentence.end])) ** 2 + 0.01

    return quote(parse(message, {}), worth, limit).text
