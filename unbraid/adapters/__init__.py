"""Translation between the outside world and core's types."""
