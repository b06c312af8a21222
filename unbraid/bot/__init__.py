"""The service, written once for every platform."""
