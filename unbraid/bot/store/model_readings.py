"""The former names of `reviews`."""

from unbraid.bot.store.reviews import read_reviews, unpack_review

read_readings, unpack_reading = read_reviews, unpack_review
