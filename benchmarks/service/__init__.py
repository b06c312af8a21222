"""The service as real processes, between a real Redis and the stand-ins."""
