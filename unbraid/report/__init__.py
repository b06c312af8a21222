"""An untangled chat, written out: for a terminal, as Markdown, as JSON Lines or as one HTML page."""
