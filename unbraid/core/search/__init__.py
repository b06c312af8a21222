"""Items and messages in, hits and repeated questions out.

A search has three steps, wherever its index is kept. `retrieve` finds the messages that pass the
filters, and share most words with the query or are nearest in meaning. `gather` joins those of one
item, and scores them by their words. `rank` adds meaning and words that are alike, and leaves out
the far and the repeated.
"""

from unbraid.core.search.query import MAX_QUERY, SearchQuery
from unbraid.core.search.ranking import Group, Match, gather, rank
from unbraid.core.search.repeats import question_query, sure_repeat
from unbraid.core.search.retrieval import Candidate, Lookup, retrieve
from unbraid.core.search.snippets import snippet

__all__ = [
    "MAX_QUERY",
    "Candidate",
    "Group",
    "Lookup",
    "Match",
    "SearchQuery",
    "gather",
    "question_query",
    "rank",
    "retrieve",
    "snippet",
    "sure_repeat",
]
