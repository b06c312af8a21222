"""The former names of `reviews`."""

from unbraid.core.items.llm.reviews import Review

ModelReading = Review
