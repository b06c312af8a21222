"""Messages in, conversations out. No Redis, no platform, no network."""
