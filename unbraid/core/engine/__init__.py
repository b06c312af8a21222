"""Messages in, conversations out."""
