"""Untangle a busy channel into its conversations."""
