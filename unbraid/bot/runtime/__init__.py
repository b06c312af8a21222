"""Processes, settings, health and the private Redis."""
