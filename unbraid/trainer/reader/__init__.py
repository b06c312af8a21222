"""Training and adapting the reader, which finds a channel's items."""
