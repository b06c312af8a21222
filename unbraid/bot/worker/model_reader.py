"""The former name of `reviewer`."""

from unbraid.bot.worker.reviewer import Reviewer

ModelReader = Reviewer
