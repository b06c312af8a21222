"""Events and history into the store."""
