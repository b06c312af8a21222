"""Metrics, health, and the logging of failures."""
