"""Chats saved as files, with the format found from the content."""

from unbraid.adapters.files.chat import Chat, DateOrder
from unbraid.adapters.files.reader import read_channels, read_chat

__all__ = ["Chat", "DateOrder", "read_channels", "read_chat"]
