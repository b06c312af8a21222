"""Training the second look: its heads, and then the network that chooses."""
