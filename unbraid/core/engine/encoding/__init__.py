"""From one message's text to what the engine needs of it."""
