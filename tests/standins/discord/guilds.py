"""Servers, roles, overwrites and threads, with Discord's way of working out permissions."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime

from tests.standins.model import Channel, Person, Said

ADMINISTRATOR = 1 << 3
MANAGE_CHANNELS = 1 << 4
VIEW = 1 << 10
SEND = 1 << 11
EMBED = 1 << 14
HISTORY = 1 << 16
CREATE_THREADS = 1 << 35
SEND_IN_THREADS = 1 << 38
EVERYTHING = (1 << 53) - 1


@dataclass(eq=False)
class Thread:
    """A thread shares its id with the message that it was started on."""

    starter: Said
    name: str
    owner: Person
    private: bool = False
    archived_at: datetime | None = None
    locked: bool = False
    pinned: bool = False
    tags: list[str] = field(default_factory=list)
    renamed_at: list[float] = field(default_factory=list)


@dataclass(eq=False)
class Guild:
    """The role whose id is the server's is @everyone. Everybody is a member unless `absent`."""

    id: str
    name: str
    roles: dict[str, int]
    managers: str
    bot_role: str
    installed: bool = True
    absent: set[str] = field(default_factory=set)
    role_names: dict[str, str] = field(default_factory=dict)
    nicknames: dict[str, str] = field(default_factory=dict)
    granted: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    overwrites: dict[str, dict[str, tuple[int, int]]] = field(
        default_factory=lambda: defaultdict(dict)
    )

    def roles_of(self, person: Person) -> list[str]:
        return sorted(self.granted[person.id] | ({self.managers} if person.admin else set()))

    def permissions(self, channel: Channel, person: Person) -> int:
        roles, overwrites = self.roles_of(person), self.overwrites[channel.id]
        held = self.roles[self.id]
        for role in roles:
            held |= self.roles[role]
        if held & ADMINISTRATOR:
            return EVERYTHING
        for layer in ([self.id], roles, [person.id]):
            pairs = [overwrites[id_] for id_ in layer if id_ in overwrites]
            for _, deny in pairs:
                held &= ~deny
            for allow, _ in pairs:
                held |= allow
        return held if held & VIEW and person.id not in self.absent else 0
