"""The named features that the reader's trees decide by."""
