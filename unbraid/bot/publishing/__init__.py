"""Schedules and the outbox."""
