"""The part of a message that a query is about."""

from unbraid.core.items.excerpts import quote
from unbraid.core.items.parsing import Sentence, parse
from unbraid.core.message import Message
from unbraid.core.search.query import SearchQuery
from unbraid.core.search.terms import terms_of


def snippet(message: Message, query: SearchQuery, limit: int) -> str:
    """The sentences with most of the query's terms, with secrets masked."""

    def worth(sentence: Sentence) -> float:
        shared = set(terms_of(message.text[sentence.start : sentence.end])) & set(query.terms)
        return len(shared) ** 2 + 0.01

    return quote(parse(message, {}), worth, limit).text
