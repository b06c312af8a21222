"""Readers of saved chats."""
