from datetime import UTC, datetime

from unbraid.core.message import Message, Placement
from unbraid.core.network import Network, Person, Tie, network

NOW = datetime(2024, 5, 1, tzinfo=UTC)


def network_of(*rows):
    """Each row is an author, a conversation, a parent and any other fields. Ids count from 0."""
    messages = [
        Message(str(at), NOW, author, "", **fields)
        for at, (author, _, _, fields) in enumerate(rows)
    ]
    return network(
        messages,
        [Placement(str(at), key, parent, 1.0) for at, (_, key, parent, _) in enumerate(rows)],
    )


def test_those_who_answer_most_come_first_under_their_latest_name():
    found = network_of(
        ("u1", "0", None, {}),
        ("u2", "0", "0", {"author_name": "old"}),
        ("u1", "0", "1", {}),
        ("u2", "0", "2", {}),
        ("u3", "4", None, {}),
        ("u2", "4", "4", {"author_name": "new"}),
    )
    assert found.ties == (Tie("u2", "u1", 2), Tie("u1", "u2", 1), Tie("u2", "u3", 1))
    assert found.people == (Person("u2", "new", 3, 2, 2), Person("u1", "u1", 1, 1, 1))


def test_replies_to_oneself_to_what_is_gone_or_with_a_bot_do_not_count():
    assert network_of(
        ("u1", "0", None, {}),
        ("u1", "0", "0", {}),
        ("helper", "0", "0", {"bot": True}),
        ("u1", "0", "2", {}),
        ("u2", "gone", "gone", {}),
    ) == Network((), ())
