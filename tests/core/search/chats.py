"""Made-up chats whose items are stated, so that no test of search hangs on the reader."""

from datetime import UTC, datetime, timedelta

from unbraid.core.items import Item, excerpt
from unbraid.core.message import Message, Placement
from unbraid.core.search.memory import MemorySearch

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


class Chat:
    def __init__(self, *texts):
        """Each text is a question that nobody answers."""
        self.messages, self.placements, self.items = [], [], []
        for number, text in enumerate(texts):
            self.item("unanswered", self.say(f"person {number}", text))

    def say(self, author, text, to=None, **fields):
        number = len(self.messages)
        message = Message(str(number), START + timedelta(minutes=number), author, text, **fields)
        self.messages.append(message)
        self.placements.append(Placement(message.id, "0", to and to.id, 1.0))
        return message

    def item(self, status, opening, outcome=None, *others):
        ids = sorted((each.id for each in (opening, outcome, *others) if each), key=int)
        self.items.append(
            Item(
                id=opening.id,
                conversation="0",
                messages=tuple(ids),
                kind="ask",
                status=status,
                waiting_on=None,
                title=opening.text,
                title_message=opening.id,
                opening=excerpt(opening),
                outcome=outcome and excerpt(outcome),
                importance=2.0,
                confidence=0.9,
            )
        )

    def solve(self, question, answer):
        asked = self.say("ann", question)
        self.item("solved", asked, self.say("bob", answer, to=asked))
        return asked

    def search(self, engine):
        return MemorySearch({"help": (self.messages, self.placements, self.items)}, engine)


def texts_found(chat, search, query, limit=10):
    return [chat.messages[int(hit.message)].text for hit in search.find(query, limit)]
