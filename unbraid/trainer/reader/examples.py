"""What each of the reader's forests learns from one labelled chat."""

from dataclasses import dataclass

import numpy as np

from unbraid.core.items.candidates import Candidate, find_candidates, find_followers
from unbraid.core.items.features.answers import Pairs, answer_features
from unbraid.core.items.features.messages import message_features
from unbraid.core.items.features.openings import opening_features
from unbraid.core.items.features.verdicts import verdict_features
from unbraid.core.items.features.words import stem, word_features
from unbraid.core.items.forest import Columns, Flags, Floats
from unbraid.core.items.records import subject_of
from unbraid.core.items.timeline import Timeline
from unbraid.core.items.wording import Wording, WordingModel
from unbraid.core.words import words
from unbraid.trainer.reader.labels import ItemChat, ItemLabel


@dataclass(frozen=True)
class Examples:
    """Rows of features, the truth of each, and whether a forest may learn from it."""

    columns: Columns
    targets: Flags
    usable: Flags


class ChatExamples:
    """One chat on its way through the reader's steps. Each takes the results of the one before."""

    opens: Floats
    candidates: list[Candidate]
    matches: list[ItemLabel | None]
    pairs: Pairs

    def __init__(self, chat: ItemChat, wording: Wording, model: WordingModel) -> None:
        self.chat = chat
        self.timeline = Timeline.build(chat.messages, chat.placements, wording.vectors)
        self.own = message_features(self.timeline) | model.score(wording)
        self.context = opening_features(self.timeline, self.own)

    def openings(self) -> Examples:
        """Whether each message opens an item."""
        opening_ids = {key for label in self.chat.labels for key in label.opening}
        targets = np.array([message.id in opening_ids for message in self.chat.messages])
        return Examples(self.context, targets, np.full(len(targets), self.chat.complete))

    def answers(self, opens: Floats) -> Examples | None:
        """Whether each follower of a true opening is its outcome. None if there is no candidate."""
        self.opens = opens
        self.candidates = find_candidates(self.timeline, opens)
        self.matches = self._match()
        if not self.candidates:
            return None
        followers = find_followers(self.timeline, self.candidates)
        self.pairs = answer_features(self.timeline, self.own, opens, self.candidates, followers)
        targets, usable = [], []
        for row, slot in zip(*np.nonzero(self.pairs.present), strict=True):
            label = self.matches[row]
            follower = self.chat.messages[followers[row, slot]]
            targets.append(label is not None and follower.id in label.outcome)
            usable.append(label is not None)
        return Examples(self.pairs.columns, np.array(targets, bool), np.array(usable, bool))

    def verdicts(self, answers: Floats) -> dict[str, Examples]:
        """The examples of each of `model.VERDICTS`."""
        columns = verdict_features(
            self.timeline, self.own, self.context, self.opens, self.candidates, self.pairs, answers
        )
        truths = [truths_of(label) for label in self.matches]
        examples = {}
        for name in truths[0]:
            targets = np.array([bool(truth[name]) for truth in truths])
            usable = np.array([truth[name] is not None for truth in truths])
            examples[name] = Examples(columns, targets, usable & self.chat.complete)
        return examples

    def title_words(self) -> Examples | None:
        """Whether each word of an item's opening is in its labelled title."""
        subjects, titles = [], []
        for candidate, label in zip(self.candidates, self.matches, strict=True):
            # A made-up title repeats more of its opening than one of a real chat does.
            if label and label.title and not self.chat.conversation_of:
                subjects.append(subject_of(self.timeline, candidate))
                titles.append(set(map(stem, words(label.title))))
        subject_words, columns = word_features(subjects)
        targets = []
        for title, own_words in zip(titles, subject_words, strict=True):
            targets += [stem(word) in title for word in own_words]
        return (
            Examples(columns, np.array(targets), np.ones(len(targets), bool)) if columns else None
        )

    def _match(self) -> list[ItemLabel | None]:
        """Each candidate's label. Of rivals, the earliest in the answer's conversation has it."""
        messages = self.chat.messages
        rows = {messages[each.head].id: row for row, each in enumerate(self.candidates)}
        conversations = {each.id: each.conversation for each in self.chat.placements}
        matches: list[ItemLabel | None] = [None] * len(self.candidates)
        for label in self.chat.labels:
            answered_in = {conversations[key] for key in label.outcome}
            rivals = [
                (conversations[key] not in answered_in, row)
                for key in label.opening
                if (row := rows.get(key)) is not None
            ]
            if rivals:
                matches[min(rivals)[-1]] = label
        return matches


def truths_of(label: ItemLabel | None) -> dict[str, bool | None]:
    """The answer to each question about a candidate, or None where it does not apply."""
    is_ask = label is not None and label.kind == "ask"
    is_open = label is not None and is_ask and not label.settled
    return {
        "is_item": label is not None,
        "is_ask": is_ask if label else None,
        "is_news": label.kind == "news" if label and not is_ask else None,
        "is_settled": label.settled if label and is_ask else None,
        "is_solved": label.status == "solved" if label and label.settled else None,
        "waits_on_asker": label.waiting_on == "asker" if label and is_open else None,
        "matters": label.importance >= 2 if label else None,
        "must_see": label.importance == 3 if label else None,
    }
