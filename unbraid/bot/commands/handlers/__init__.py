"""The handlers. The catalogue finds whatever a module in this folder declares."""
