"""Labelled chats: the Ubuntu IRC corpus in its published layout, and chat files with a `.gold` file beside them."""
