"""Chats saved as files, with the format found from the content."""

from unbraid.adapters.files.chat import Chat, DateOrder
from unbraid.adapters.files.reader import Export, read_chat, read_export

__all__ = ["Chat", "DateOrder", "Export", "read_chat", "read_export"]
