"""What a conversation is about, where it stands and whom it concerns, in its participants' own words."""

from unbraid.core.summary.excerpts import clip, excerpt
from unbraid.core.summary.links import deserves_reply_link
from unbraid.core.summary.needs import need
from unbraid.core.summary.summarize import summarize
from unbraid.core.summary.values import Excerpt, Need, Participant, Status, Summary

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
