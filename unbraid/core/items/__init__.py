"""What a conversation is about, where it stands and whom it concerns, in its participants' own words."""

from unbraid.core.items.excerpts import clip, excerpt
from unbraid.core.items.links import deserves_reply_link
from unbraid.core.items.needs import need
from unbraid.core.items.summarize import summarize
from unbraid.core.items.values import Excerpt, Need, Participant, Status, Summary

__all__ = [
    "Excerpt",
    "Need",
    "Participant",
    "Status",
    "Summary",
    "clip",
    "deserves_reply_link",
    "excerpt",
    "need",
    "summarize",
]
