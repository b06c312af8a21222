"""The engine and the reader, from store to store."""
