"""Conversations that follow from a chat's labelled items."""

from unbraid.trainer.corpus import LabelledChat
from unbraid.trainer.reader.labels import ItemChat

_AFTER_OUTCOME = 3  # messages in which those who took part still speak of the item


def with_item_conversations(chat: ItemChat) -> LabelledChat:
    """Each item opens a conversation, which holds its outcomes and its people's talk until then.

    So a new question counts as a new conversation even where it follows from the last.
    """
    position = {each.id: at for at, each in enumerate(chat.messages)}
    labelled: dict[str, str] = {}
    between: dict[str, str] = {}
    for label in sorted(chat.labels, key=lambda each: position[each.opening[0]]):
        places = [position[each] for each in (*label.opening, *label.outcome)]
        people = {chat.messages[at].author for at in places}
        stop = max(places) + 1 + (_AFTER_OUTCOME if label.outcome else 0)
        talk = [each.id for each in chat.messages[min(places) : stop] if each.author in people]
        between |= dict.fromkeys(talk, label.opening[0])
        labelled |= dict.fromkeys((*label.outcome, *label.opening), label.opening[0])
    return LabelledChat(chat.name, chat.messages, between | labelled)
