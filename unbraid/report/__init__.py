"""An untangled chat, written out: for a terminal, or as Markdown, JSON Lines or one HTML page."""
