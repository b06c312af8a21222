"""Items and messages in, hits and repeated questions out.

A search has three steps, wherever its index is kept. `retrieve` finds the messages that share most
words with the query. `gather` joins those of one item, and scores them by their words. `rank` adds
how near each is in meaning.
"""

from unbraid.core.search.query import MAX_QUERY, SearchQuery
from unbraid.core.search.ranking import Group, Match, gather, rank
from unbraid.core.search.repeats import question_query, sure_repeat
from unbraid.core.search.retrieval import Candidate, posting, retrieve
from unbraid.core.search.snippets import snippet
from unbraid.core.search.terms import index_terms

__all__ = [
    "MAX_QUERY",
    "Candidate",
    "Group",
    "Match",
    "SearchQuery",
    "gather",
    "index_terms",
    "posting",
    "question_query",
    "rank",
    "retrieve",
    "snippet",
    "sure_repeat",
]
