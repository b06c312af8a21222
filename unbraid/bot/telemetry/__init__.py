"""Metrics, and the logging of failures."""
